"""Methodlab's engine beside llama.cpp on the same weights, alone and with 30 replies at once.

python -m benchmarks.inference_llama [FOLDER]

Needs `pip install gguf`, and on the PATH a llama.cpp that was built for this CPU: conda-forge's uses no AVX.
The weights are converted into FOLDER, where they are kept, or else into a temporary folder. llama.cpp is
timed by its own benchmark, which does not sample; Methodlab's time includes sampling.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import gguf
import torch
from safetensors import safe_open

from methodlab.backend.home import home
from methodlab.backend.models import devices, hub, warm
from methodlab.backend.models.drafts import Draft
from methodlab.backend.models.local import LocalModel

from .inference_precision import PROMPTS, asked
from .scratch import scratch_home

LENGTH = 64
PEERS: dict[devices.Precision, str] = {"int8": "Q8_0", "bfloat16": "BF16"}


def convert(folder: Path, file: Path) -> None:
    """A SmolLM2 model as GGUF in bfloat16."""
    config = json.loads((folder / "config.json").read_text("utf-8"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(file, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", "pt") as weights:
        for name in weights.keys():  # noqa: SIM118
            tensor, renamed = weights.get_tensor(name), str(names.get_name(name, [".weight"]))
            if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
                tensor = tensor.view(count, 2, -1, tensor.shape[1]).transpose(1, 2).reshape(tensor.shape)
            if tensor.dim() == 1:
                writer.add_tensor(renamed, tensor.float().numpy())
            else:
                stored = tensor.bfloat16().view(torch.uint8).numpy()
                writer.add_tensor(renamed, stored, raw_dtype=gguf.GGMLQuantizationType.BF16)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def run(*command: object) -> str:
    # Its threads are meant to spin between steps, and slow down when told to sleep.
    environment = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True, input="", env=environment
    ).stdout


def theirs(file: Path, prompt: int, rows: int) -> float:
    """Tokens a second, at the better of its two layouts for the cache."""
    options = f"-t {torch.get_num_threads()} -c 8192 -pps -npp {prompt} -ntg {LENGTH} -npl {rows}".split()
    outputs = [
        run("llama-batched-bench", "-m", file, *options, *layout, "--output-format", "jsonl")
        for layout in ([[], ["-kvu"]] if rows > 1 else [[]])
    ]
    return max(json.loads(output[output.index("{") :])["speed_tg"] for output in outputs)


def ours(model: LocalModel, prompt: list[int], rows: int) -> float:
    """Tokens a second after the prompt's own pass, as llama.cpp counts them."""
    drafts = [Draft(prompt, LENGTH + 1, temperature=0.8, seed=seed) for seed in range(rows)]
    times = [time.perf_counter() for changed in model.write(drafts) if changed]
    return rows * LENGTH / (times[-1] - times[0])


def main(place: Path) -> None:
    folder, files = hub.fetch(hub.DEFAULT_CHAT), {kind: place / f"{kind}.gguf" for kind in PEERS.values()}
    if not files["Q8_0"].exists():
        place.mkdir(parents=True, exist_ok=True)
        convert(folder, files["BF16"])
        run("llama-quantize", files["BF16"], files["Q8_0"], "Q8_0")
    for precision, kind in PEERS.items():
        if devices.writing_precision("cpu", precision, 0, 0) != precision:
            continue
        warm.clear()
        model = LocalModel(folder, "cpu", precision)
        opening = "The days of the week are Monday,"
        [(text, _, _)] = model.generate([model.encode(opening)], max_tokens=8, temperature=0, seed=0)
        greedy = ["-n", 8, "-c", 256, "--temp", 0, "-no-cnv", "--no-display-prompt"]
        peer_text = run("llama-completion", "-m", files[kind], "-p", opening, *greedy)
        print(f"'{opening}': {precision} writes {text.strip()!r}, and {kind} {peer_text.strip()!r}")
        prompt = asked(model, PROMPTS[0])
        for rows in (1, 30):
            a, b = ours(model, prompt, rows), theirs(files[kind], len(prompt), rows)
            print(
                f"{rows:2} at once: {a:.1f} tokens/s against llama.cpp's {b:.1f}; ratio {a / b:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    with scratch_home():
        main(Path(sys.argv[1]) if sys.argv[1:] else home())
