"""llama.cpp's server on loopback, with a real but tiny language model.

The model is downloaded once and converted to GGUF, into `~/.cache/cypherguard-tests`. `llama-server` must be on the
PATH: conda-forge has it as `llama.cpp=*=cpu*`.
"""

import contextlib
import http.client
import json
import shutil
import subprocess
import tempfile
import time

from tests.outside import unavailable
from tests.servers.neo4j import free_port
from tests.weights import converted, needs, tensors

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


@contextlib.contextmanager
def llama_server():
    """The base URL of its OpenAI API."""
    if not (program := shutil.which("llama-server")):
        unavailable("llama-server is not on the PATH")
    needs("gguf", "openai")
    model, port = converted(MODEL, FILES, _write_gguf) / "model.gguf", free_port()
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", str(port), "--offline", "--no-ui"]
    command += ["-t", "1", "-c", "4096", "-np", "1", "--temp", "0"]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + 120
            while not _is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"llama-server did not start:\n{log.read()[-3000:].decode(errors='replace')}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False


def _write_gguf(source, target):
    import gguf

    config, tokenizer, chat = (json.loads((source / name).read_bytes()) for name in FILES if name.endswith(".json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(target / "model.gguf", "llama")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp pairs the rotary dimensions in another order
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        name = names.get_name(name, try_suffixes=(".weight",))
        if weights.ndim == 1:
            out.add_tensor(name, weights)
        else:
            eight_bits = gguf.GGMLQuantizationType.Q8_0
            out.add_tensor(name, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
