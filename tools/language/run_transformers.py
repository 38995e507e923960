"""Writes what transformers computes. It runs in PyTorch's environment.

usage: run_transformers.py logits TOKENS.npy OUT.npz FOLDER...   saves each again as FOLDER/saved
       run_transformers.py whisper MODEL SPEECH.wav FOLDER       exports it, with its answers
"""

import sys
import wave
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

CACHE_LENGTH = 64


def write_logits(tokens: str, output: str, *folders: str) -> None:
    ids = torch.from_numpy(np.load(tokens))
    logits = {}
    for folder in map(Path, folders):
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
        )
        assert not report["missing_keys"] | report["unexpected_keys"], report
        logits[folder.name] = model(ids).logits.numpy()
        if len(folders) > 1:
            model.save_pretrained(folder / "saved", max_shard_size="100KB")
    np.savez(output, allow_pickle=False, **logits)


class WhisperEncoder(torch.nn.Module):  # type: ignore[misc]
    """From a spectrogram to the keys and values that each layer of the decoder attends to."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.whisper = whisper

    def forward(self, features: Any) -> Any:
        states = self.whisper.model.encoder(features).last_hidden_state
        attentions = [layer.encoder_attn for layer in self.whisper.model.decoder.layers]
        parts = [
            by_head(a, project(states)) for a in attentions for project in (a.k_proj, a.v_proj)
        ]
        return tuple(parts)


class WhisperDecoder(torch.nn.Module):  # type: ignore[misc]
    """One step, with caches that index_copy updates."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.whisper = whisper

    def forward(self, token: Any, position: Any, *state: Any) -> Any:
        decoder = self.whisper.model.decoder
        speech, caches = state[: len(state) // 2], list(state[len(state) // 2 :])
        x = decoder.embed_tokens(token) + decoder.embed_positions.weight[position]
        mask = torch.where(torch.arange(CACHE_LENGTH) <= position, 0.0, -1e9)
        for i, layer in enumerate(decoder.layers):
            own, y = layer.self_attn, layer.self_attn_layer_norm(x)
            for j, project in enumerate((own.k_proj, own.v_proj), 2 * i):
                caches[j] = caches[j].index_copy(2, position, by_head(own, project(y)))
            x = x + attended(own, y, caches[2 * i], caches[2 * i + 1], mask)
            y = layer.encoder_attn_layer_norm(x)
            x = x + attended(layer.encoder_attn, y, speech[2 * i], speech[2 * i + 1], 0.0)
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        return self.whisper.proj_out(decoder.layer_norm(x)), *caches


def by_head(attention: Any, x: Any) -> Any:
    return x.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)


def attended(attention: Any, x: Any, keys: Any, values: Any, mask: Any) -> Any:
    scores = by_head(attention, attention.q_proj(x) * attention.scaling) @ keys.transpose(2, 3)
    return attention.out_proj(((scores + mask).softmax(-1) @ values).transpose(1, 2).flatten(2))


def export_whisper(name: str, speech: str, folder: str) -> None:
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(name).eval()
    processor = transformers.WhisperProcessor.from_pretrained(name)
    with wave.open(speech) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
    features = processor(sound, sampling_rate=16000, return_tensors="pt").input_features
    tokens = whisper.generate(features, language="en", return_dict_in_generate=True).sequences
    print(processor.batch_decode(tokens, skip_special_tokens=True)[0])
    logits = whisper(features, decoder_input_ids=tokens).logits
    np.savez(Path(folder, "expected.npz"), features=features, tokens=tokens, logits=logits)

    encoder, decoder = WhisperEncoder(whisper).eval(), WhisperDecoder(whisper).eval()
    states = encoder(features)
    caches = [torch.zeros_like(each[:, :, :CACHE_LENGTH]).contiguous() for each in states]
    heard, old, new = (
        [f"{kind}_{i}" for i in range(len(states))] for kind in ("speech", "cache", "new")
    )
    torch.onnx.export(
        encoder,
        (features,),
        Path(folder, "encoder.onnx"),
        input_names=["features"],
        output_names=heard,
    )
    torch.onnx.export(
        decoder,
        (tokens[:, :1].clone(), torch.tensor([0]), *states, *caches),
        Path(folder, "decoder.onnx"),
        input_names=["token", "position", *heard, *old],
        output_names=["logits", *new],
    )


if __name__ == "__main__":
    with torch.no_grad():
        if sys.argv[1] == "logits":
            write_logits(*sys.argv[2:])
        else:
            export_whisper(*sys.argv[2:])
