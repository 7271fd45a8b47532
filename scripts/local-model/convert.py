"""Download a model from Hugging Face and write it as a GGUF file for Ollama or llama.cpp.

usage: convert.py REPOSITORY OUT.gguf

Knows the two architectures that serve.sh uses, SmolLM3 and BERT. Ollama cannot import SmolLM3, and
llama.cpp's own converter needs PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

Json = dict[str, Any]
Kind = gguf.GGMLQuantizationType


def tensors(folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the weights as 32-bit floats. The safetensors package cannot give bfloat16 to NumPy."""
    for path in sorted(folder.glob("*.safetensors")):
        raw = np.memmap(path, mode="r")
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        for name, entry in json.loads(raw[8:start].tobytes()).items():
            if entry.get("dtype") not in ("BF16", "F32"):
                continue
            begin, end = entry["data_offsets"]
            data = np.asarray(raw[start + begin : start + end])
            if entry["dtype"] == "BF16":
                data = data.view(np.uint16).astype(np.uint32) << 16
            yield name, data.view(np.float32).reshape(entry["shape"])


def interleave(weight: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring pairs, where Transformers rotates the two halves of a head."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def vocabulary(tokenizer: Json) -> tuple[list[str], list[int]]:
    entries = {n: (text, gguf.TokenType.NORMAL) for text, n in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        # Tool-call tags must reach the server's parser as text.
        control = added["special"] and "tool_" not in added["content"]
        entries[added["id"]] = (added["content"], gguf.TokenType.CONTROL if control else gguf.TokenType.USER_DEFINED)
    ordered = [entries[n] for n in range(len(entries))]
    return [text for text, _ in ordered], [kind for _, kind in ordered]


def describe_smollm3(out: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    tokens, kinds = vocabulary(tokenizer)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smaug-bpe")
    out.add_token_list(tokens)
    out.add_token_types(kinds)
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)


def describe_bert(out: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_token_type_count(config["type_vocab_size"])
    tokens, kinds = vocabulary(tokenizer)
    out.add_tokenizer_model("bert")
    # llama.cpp marks the start of a word, where WordPiece marks its continuation.
    out.add_token_list([
        text if kind != gguf.TokenType.NORMAL else text[2:] if text.startswith("##") else "\u2581" + text
        for text, kind in zip(tokens, kinds, strict=True)
    ])
    out.add_token_types(kinds)
    out.add_bos_token_id(tokens.index("[CLS]"))
    out.add_sep_token_id(tokens.index("[SEP]"))
    out.add_unk_token_id(tokens.index("[UNK]"))
    out.add_pad_token_id(tokens.index("[PAD]"))


def convert(repository: str, target: Path) -> None:
    folder = Path(snapshot_download(repository, allow_patterns=["*.safetensors", "config.json", "tokenizer.json"]))
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    # On a CPU, 8 bits read a prompt as fast as 4, and lose less.
    arch, describe, matrix_kind = {
        "smollm3": (gguf.MODEL_ARCH.SMOLLM3, describe_smollm3, Kind.Q8_0),
        "bert": (gguf.MODEL_ARCH.BERT, describe_bert, Kind.F16),
    }[config["model_type"]]

    out = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[arch], use_temp_file=True)
    out.add_name(repository.split("/")[-1])
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_file_type(gguf.LlamaFileType["MOSTLY_" + matrix_kind.name])
    describe(out, config, tokenizer)

    names = gguf.get_tensor_name_map(arch, config["num_hidden_layers"])
    for name, weight in tensors(folder):
        if name.startswith("pooler."):
            continue
        if name.endswith("q_proj.weight"):
            weight = interleave(weight, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            weight = interleave(weight, config["num_key_value_heads"])
        kind = Kind.F32 if weight.ndim == 1 or name.startswith("embeddings.") else matrix_kind
        out.add_tensor(names.get_name(name, (".weight", ".bias")), gguf.quantize(weight, kind), raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
