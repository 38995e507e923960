"""Bundles in LiteRT-LM itself, and in `inspect` and `check`."""

import json

import numpy as np
import pytest

from conformance.harness import liteconv
from conformance.language.folders import trained_folder
from conformance.language.runtime import Session, answers, engine, start_of_answer
from conformance.language.vocabularies import make_tokenizer, save_chat_folder
from conformance.runtimes.devices import in_worker

QUESTION = "May I copy the work?"


def bundled(source, folder, *flags):
    output = folder / "chat.litertlm"
    result = liteconv("convert", source, "-o", output, *flags)
    assert result.returncode == 0, result.stderr
    return output, result.stdout


def change_settings(folder, **changes):
    path = folder / "tokenizer_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def rendered(bundle, **conversation):
    with engine(bundle) as loaded, loaded.create_conversation(**conversation) as chat:
        return chat.render_message_to_string(QUESTION)


@pytest.mark.parametrize(("mode", "megabytes"), [("int4", 79), ("dynamic", 140)])
def test_a_trained_model_chats(tmp_path, mode, megabytes):
    bundle, _ = bundled(trained_folder(), tmp_path, "--quantize", mode)
    assert bundle.stat().st_size < megabytes * 1e6
    (capital,) = answers(bundle, "What is the capital of France?")
    _, name = answers(bundle, "My name is Greta.", "What is my name?")
    assert "Paris" in capital
    assert "Greta" in name
    assert "<|" not in capital + name


def test_in_float_it_answers_word_for_word_as_transformers_does(tmp_path):
    bundle, _ = bundled(trained_folder(), tmp_path)
    assert answers(bundle, "What is the capital of France?", "And of Italy?") == [
        "The capital of France is Paris.",
        "The capital of Italy is Rome.",
    ]


@pytest.mark.parametrize("kind", ["digits", "llama3", "gemma", "llama2"])
def test_the_runtime_feeds_the_templates_tokens_and_continues_them(tmp_path, kind):
    bundle, _ = bundled(save_chat_folder(tmp_path / "model", kind), tmp_path)
    tokenizer = make_tokenizer(kind)
    tokens = tokenizer.encode(f"<s>[user] {QUESTION}</s>[assistant] ", add_special_tokens=False).ids
    with engine(bundle) as loaded:
        assert (loaded.bos_token_id, loaded.eos_token_ids) == (1, [[2]])
        with loaded.create_conversation(max_output_tokens=1) as chat:
            reply = chat.send_message(QUESTION)
            assert chat.token_count == len(tokens) + 1
    best = int(Session(bundle).logits(tokens, len(tokens))[0].argmax())
    assert "".join(part["text"] for part in reply.get("content", [])) == tokenizer.decode([best])


@pytest.mark.parametrize("flags", [[], ["--quantize", "int4"]])
def test_any_bundle_answers_alike_on_the_gpu(tmp_path, flags):
    source = save_chat_folder(tmp_path / "model", changes={"tie_word_embeddings": True})
    bundle, printed = bundled(source, tmp_path, "--context", 64, *flags)
    assert "GPU" not in printed
    assert in_worker(start_of_answer, bundle, QUESTION, "gpu") == start_of_answer(
        bundle, QUESTION, "cpu"
    )


def test_a_template_sees_plain_texts_and_its_special_tokens(tmp_path):
    source = save_chat_folder(tmp_path / "model")
    template = (
        "{{ pad_token }}{% for m in messages %}{{ m.role }}:{{ m.content.strip() }};{% endfor %}"
    )
    named = [{"name": "tool_use", "template": "no"}, {"name": "default", "template": template}]
    change_settings(source, chat_template=named, pad_token='"{{ 1 }}\\.strip()')
    bundle, _ = bundled(source, tmp_path)
    assert (
        rendered(bundle, system_message=" Be brief. ")
        == f'"{{{{ 1 }}}}\\.strip()system:Be brief.;user:{QUESTION};'
    )

    (source / "chat_template.jinja").write_text("Q: {{ messages[-1].content }}")
    assert rendered(bundled(source, tmp_path)[0]) == f"Q: {QUESTION}"


def test_a_model_without_a_template_is_warned_of(tmp_path):
    source = save_chat_folder(tmp_path / "model")
    change_settings(source, chat_template=None)
    bundle, printed = bundled(source, tmp_path)
    assert "no chat template" in printed
    assert QUESTION in rendered(bundle)


def test_the_folders_sampling_reaches_the_runtime(tmp_path):
    source = save_chat_folder(tmp_path / "model")

    def reply(**settings):
        (source / "generation_config.json").write_text(json.dumps(settings))
        with (
            engine(bundled(source, tmp_path)[0]) as loaded,
            loaded.create_conversation(max_output_tokens=12) as chat,
        ):
            return chat.send_message(QUESTION)["content"]

    assert reply() == reply(do_sample=True, top_k=1) == reply(do_sample=True, top_p=1e-6)
    assert reply() != reply(do_sample=True, temperature=5.0)


def test_inspect_check_and_convert_read_a_bundle(tmp_path):
    source = save_chat_folder(tmp_path / "model")
    (source / "generation_config.json").write_text('{"eos_token_id": [2, 7]}')
    bundle, _ = bundled(source, tmp_path, "--context", 100, "--quantize", "int4")
    found = json.loads(liteconv("inspect", bundle, "--json").stdout)["bundle"]
    assert found == {
        "bytes": bundle.stat().st_size,
        "tokenizer": "tokenizer.json",
        "start_token": "1",
        "stop_tokens": ["2", "7"],
        "has_chat_template": True,
        "context": 100,
    }
    assert liteconv("check", bundle, "--target", "gpu").returncode == 0
    assert liteconv("check", bundle, "--max-size", bundle.stat().st_size - 1).returncode == 1

    (tmp_path / "again").mkdir()
    again, _ = bundled(bundle, tmp_path / "again")
    assert rendered(again) == rendered(bundle)
    logits = [Session(each).logits(np.arange(40), 38) for each in (bundle, again)]
    np.testing.assert_allclose(*logits, atol=0.02 * np.ptp(logits[0]))


@pytest.mark.parametrize("place", ["header", "tokenizer", "end"])
def test_a_damaged_bundle_fails_its_check(tmp_path, place):
    bundle, _ = bundled(save_chat_folder(tmp_path / "model"), tmp_path)
    content = bytearray(bundle.read_bytes())
    if place == "end":
        del content[-1000:]
    else:
        start = 32 if place == "header" else (2 << 14) + 100
        content[start : start + 16] = b"\xff" * 16
    bundle.write_bytes(content)
    result = liteconv("check", bundle)
    assert result.returncode == 1
    assert "damaged" in result.stdout + result.stderr


TURNS = "{% for m in messages %}[{{ m.role }}] THOUGHT{{ m.content }}</s>{% endfor %}"
ASKING = "{% if add_generation_prompt %}{{ '[assistant] ' }}"
ENDINGS = {
    "stop token": TURNS.replace("THOUGHT", "") + ASKING + "{% else %}{{ eos_token }}{% endif %}",
    "reasoning": "{% set ns = namespace(last_query_index=(messages|length - 1) // 2 * 2) %}"
    + TURNS.replace("THOUGHT", "{% if loop.index0 > ns.last_query_index %}<think>{% endif %}")
    + ASKING
    + "{% endif %}",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_template_that_ends_a_finished_chat_its_own_way_takes_more_turns(ending, tmp_path):
    source = save_chat_folder(tmp_path / "model")
    change_settings(source, chat_template=ENDINGS[ending])
    bundle, _ = bundled(source, tmp_path)
    with engine(bundle) as loaded, loaded.create_conversation(max_output_tokens=2) as chat:
        chat.send_message(QUESTION)
        assert chat.render_message_to_string("And?") == "[user] And?</s>[assistant] "
        chat.send_message("And?")


def test_rounded_weights_are_verified_by_the_logits(tmp_path):
    _, printed = bundled(
        trained_folder(), tmp_path, "--quantize=dynamic", "--context=40", "--verify"
    )
    assert "verified by" in printed
    assert "kv_cache" not in printed
