"""The real cross-encoder as an ONNX file, built from its published safetensors.

Mirrors of the model hub often carry only those. A test holds the result to the scores on the model's card.
"""

import itertools
import json
import shutil

from tests.weights import converted, needs, tensors

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def model_folder():
    needs("onnx", "onnxruntime", "tokenizers")
    return converted(MODEL, ("config.json", "model.safetensors", "tokenizer.json"), _write)


def _write(source, target):
    import onnx

    config = json.loads((source / "config.json").read_bytes())
    graph = _Bert(dict(tensors(source / "model.safetensors")), config).graph()
    (target / "onnx").mkdir()
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 20)], ir_version=9)
    onnx.save(model, target / "onnx/model.onnx")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


class _Bert:
    """BERT with a classifier, with the inputs and the output that the usual exporters give it."""

    def __init__(self, weights, config):
        self.weights, self.config = weights, config
        self.nodes, self.constants, self.names = [], [], map("t{}".format, itertools.count())

    def graph(self):
        from onnx import TensorProto, helper

        def embedded(kind, ids):
            return self.op("Gather", self.weights[f"bert.embeddings.{kind}_embeddings.weight"], ids)

        positions = self.op("Sub", self.op("CumSum", "attention_mask", 1), "attention_mask")
        x = self.op("Add", embedded("word", "input_ids"), embedded("token_type", "token_type_ids"))
        x = self.normalized(x, embedded("position", positions), "bert.embeddings")
        padding = self.op("Sub", 1.0, self.op("Cast", "attention_mask", to=TensorProto.FLOAT))
        mask = self.op("Unsqueeze", self.op("Mul", padding, -1e9), [1, 2])
        for layer in range(self.config["num_hidden_layers"]):
            x = self.layer(x, mask, f"bert.encoder.layer.{layer}")
        pooled = self.op("Tanh", self.linear(self.op("Gather", x, 0, axis=1), "bert.pooler.dense"))
        self.nodes.append(helper.make_node("Identity", [self.linear(pooled, "classifier")], ["logits"]))
        names = ("input_ids", "attention_mask", "token_type_ids")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "length"]) for name in names]
        output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1])
        return helper.make_graph(self.nodes, "bert", inputs, [output], self.constants)

    def layer(self, x, mask, name):
        heads, width = self.config["num_attention_heads"], self.config["hidden_size"]

        def split(part, order):
            projected = self.linear(x, f"{name}.attention.self.{part}")
            return self.op("Transpose", self.op("Reshape", projected, [0, 0, heads, width // heads]), perm=order)

        scores = self.op("MatMul", split("query", [0, 2, 1, 3]), split("key", [0, 2, 3, 1]))
        weights = self.op("Softmax", self.op("Add", self.op("Mul", scores, (width // heads) ** -0.5), mask))
        mixed = self.op("Transpose", self.op("MatMul", weights, split("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        attended = self.linear(self.op("Reshape", mixed, [0, 0, width]), f"{name}.attention.output.dense")
        x = self.normalized(x, attended, f"{name}.attention.output")
        inner = self.op("Gelu", self.linear(x, f"{name}.intermediate.dense"))
        return self.normalized(x, self.linear(inner, f"{name}.output.dense"), f"{name}.output")

    def linear(self, x, name):
        return self.op("Add", self.op("MatMul", x, self.weights[f"{name}.weight"].T), self.weights[f"{name}.bias"])

    def normalized(self, x, residual, name):
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.op("Add", x, residual)
        return self.op("LayerNormalization", total, scale, bias, epsilon=self.config["layer_norm_eps"])

    def op(self, kind, *inputs, **attributes):
        from onnx import helper

        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [output := next(self.names)], **attributes))
        return output

    def constant(self, value):
        import numpy
        from onnx import numpy_helper

        array = numpy.asarray(value)
        array = array.astype(numpy.float32 if array.dtype.kind == "f" else numpy.int64)
        self.constants.append(numpy_helper.from_array(array, name := next(self.names)))
        return name
