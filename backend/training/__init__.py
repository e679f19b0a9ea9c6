"""Fine-tuning with LoRA: examples, losses and the loop. Only `recipe` imports without torch."""
