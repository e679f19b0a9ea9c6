"""Tiny random vision-language models, and photos for them."""

import io

import numpy as np
import torch
import transformers as t
from PIL import Image

from tests.training.tiny import _vocabulary

TEMPLATE = (
    "<|start|>{% for m in messages %}{{ m.role }}:{% for part in m.content %}"
    "{{ '<image>' if part.type == 'image' else ' ' + part.text }}{% endfor %}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)
_SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
_SIZES |= {"initializer_range": 0.2}
_TEXT = {"model_type": "llama", "vocab_size": 760, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}
_VISION = _SIZES | {"image_size": 32, "patch_size": 8}


def made(folder, kind="idefics3"):
    """The name of a new model in `folder`."""
    tokenizer = t.PreTrainedTokenizerFast(tokenizer_object=_vocabulary(), eos_token="<|end|>")
    tokenizer.add_tokens(["<image>"], special_tokens=True)
    shared = {"text_config": _SIZES | _TEXT, "image_token_id": tokenizer.convert_tokens_to_ids("<image>")}
    if kind == "idefics3":
        images = t.Idefics3ImageProcessorPil(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
        processor = t.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
        config = t.Idefics3Config(vision_config=dict(_VISION), scale_factor=2, pad_token_id=2, **shared)
    else:
        sizes = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
        tiles = {"image_grid_pinpoints": [[32, 64], [64, 32]]} if kind == "llava_next" else {}
        classes = {
            "llava": (t.CLIPImageProcessorPil, t.LlavaProcessor, t.LlavaConfig),
            "llava_next": (t.LlavaNextImageProcessorPil, t.LlavaNextProcessor, t.LlavaNextConfig),
        }[kind]
        processor = classes[1](
            classes[0](**sizes, **tiles), tokenizer, 8, "default", TEMPLATE, num_additional_image_tokens=1
        )
        shared["image_token_index"] = shared.pop("image_token_id")
        config = classes[2](vision_config=_VISION | {"model_type": "clip_vision_model"}, **shared, **tiles)
    torch.manual_seed(0)
    t.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return f"local:{folder}"


def photo(seed, size=(48, 40)):
    blocks = np.random.default_rng(seed).integers(0, 256, (4, 4, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST)


def saved(image, kind="PNG", **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()
