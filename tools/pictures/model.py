"""The tiny Idefics3, its processor, and the training of its tower."""

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from .gallery import Gallery

END = "<end>"
MARKS = ["<image>", "<fake_token_around_image>", "<global-img>", "<end_of_utterance>"]
TEMPLATE = (
    "{% for message in messages %}{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else ' ' + part.text }}{% endfor %}{% endfor %}{{ '\\n' }}"
)
WIDTH = 128
TOWER_BATCH = 32
# Near the size of a word's vector, so that the decoder's layers can add to it.
VECTOR_SIZE = 0.1


def make_processor(gallery: Gallery) -> hf.Idefics3Processor:
    """Bytes underneath, so that any question can be put."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(special_tokens=[END, *MARKS], initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator((f" {text}" for text in gallery.texts), trainer)
    size = {"longest_edge": gallery.side * gallery.cell_pixels}
    return hf.Idefics3Processor(
        hf.Idefics3ImageProcessorPil(size=size, max_image_size=size, do_image_splitting=False),
        hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END, pad_token=END),
        image_seq_len=gallery.side**2,
        chat_template=TEMPLATE,
    )


def make_model(tokenizer: hf.PreTrainedTokenizerFast, gallery: Gallery) -> hf.Idefics3ForConditionalGeneration:
    ends = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id, "pad_token_id": None}
    tower = {"hidden_size": 64, "intermediate_size": 256, "num_hidden_layers": 3, "num_attention_heads": 2}
    decoder = {"hidden_size": WIDTH, "intermediate_size": 256, "num_hidden_layers": 4, "num_attention_heads": 4}
    config = hf.Idefics3Config(
        vision_config={
            **tower,
            "image_size": gallery.side * gallery.cell_pixels,
            "patch_size": gallery.cell_pixels // 2,
        },
        text_config={
            **{"model_type": "llama", "vocab_size": len(tokenizer), "max_position_embeddings": 256},
            **{**decoder, **ends, "num_key_value_heads": 4, "initializer_range": 0.05},
        },
        scale_factor=2,
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.eos_token_id,
        tie_word_embeddings=True,
    )
    return hf.Idefics3ForConditionalGeneration(config)


def train_tower(model: torch.nn.Module, gallery: Gallery, steps: int) -> None:
    """On labels, as real towers are trained apart from their decoders. Nothing changes it afterwards."""
    probe = torch.nn.Linear(WIDTH, sum(gallery.classes))
    labels = torch.tensor(gallery.labels)
    parts = torch.nn.ModuleList([model.model.vision_model, model.model.connector, probe])
    optimizer = torch.optim.AdamW(parts.parameters(), 0.002, weight_decay=0.05, fused=True)
    schedule = hf.get_cosine_schedule_with_warmup(optimizer, 100, steps)
    for step in range(1, steps + 1):
        chosen = torch.randint(len(labels), (TOWER_BATCH,))
        logits = probe(gallery.vectors(model, chosen)).flatten(0, 1).split(gallery.classes, 1)
        wanted = labels[chosen].flatten(0, 1).T
        losses = torch.stack([torch.nn.functional.cross_entropy(*pair) for pair in zip(logits, wanted, strict=True)])
        losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(parts.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % 250 == 0:
            print(f"tower {step}/{steps}: losses", *(f"{loss:.3f}" for loss in losses.tolist()))
    with torch.no_grad():
        size = gallery.vectors(model, torch.arange(len(labels))[:256]).std()
        model.model.connector.modality_projection.proj.weight *= VECTOR_SIZE / size
