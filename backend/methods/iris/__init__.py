"""IRIS: a vision-language model sifts its own answers into preference pairs, and hallucinates less."""
