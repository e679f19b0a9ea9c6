"""Fine-tuning with LoRA: examples, passes, losses and the resumable loop.

`recipe`, `examples`, `stages` and `drills` import without torch.
"""
