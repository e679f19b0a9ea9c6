"""What the fine-tuning pages share."""
