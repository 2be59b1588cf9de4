"""Model-written rows in the columns of each benchmark's Hub source, with the oddities that the real rows have."""

from collections.abc import Callable

from fixture_files import Json

RowMaker = Callable[[int, str, str], Json]
"""From a row's number, its language and its split."""

SENTENCES = {
    "en": 'Box {n} holds {m} "red" pens, doesn\'t it',
    "de": "Kiste {n} enthält {m} „große“ Stifte, oder",
    "bg": "В кутия {n} има {m} „сини“ молива, нали",
}
WORDS = {
    "en": ["ice", "Warm steam", "None", "12", "a cat's paw"],
    "de": ["Eis", "heißer Dampf", "Öl", "1,5", "die Tür"],
    "bg": ["лед", "Топла пара", "сол", "2 125", "котка"],
}
SUBJECTS = ["anatomy", "high_school_us_history"]


def sentence(n: int, language: str) -> str:
    return SENTENCES[language].format(n=n, m=n * 7 % 11)


def words(n: int, language: str, count: int = 4) -> list[str]:
    return [WORDS[language][(n + index) % 5] for index in range(count)]


def arc(n: int, language: str, split: str) -> Json:
    labels = list(["ABCD", "1234", "ABC", "ABCDE"][n % 4])
    choices = {"text": words(n, language, len(labels)), "label": labels}
    return {"id": f"q{n}", "question": f"{sentence(n, language)}?", "choices": choices, "answerKey": labels[n % 3]}


def okapi(n: int, language: str, split: str) -> Json:
    options = [f"{word} [title] x" if n % 2 else word for word in words(n, language)]
    filled = dict(zip("abcde", [*options[:3], [options[3], None, ""][n % 3], None], strict=True))
    return {
        "id": f"{split}/{n}",
        "instruction": f" {sentence(n, language)}  [siehe Bild]? ",
        **{f"option_{letter}": option for letter, option in filled.items()},
        "answer": "ABC"[n % 3],
    }


def hellaswag(n: int, language: str, split: str) -> Json:
    return {
        "ind": n,
        "activity_label": words(n, language)[0],
        "ctx_a": f"[header] {sentence(n, language)} [title] {words(n, language)[1]}   [step]",
        "ctx_b": "" if n % 2 else " ".join(words(n, language)),
        "endings": [f"[substeps] {word}  {n}." for word in words(n, language)],
        "label": str(n % 4),
    }


def winogrande(n: int, language: str, split: str) -> Json:
    first, second, rest = words(n, language, 3)
    text = f"{sentence(n, language)} _{[' ', ', '][n % 2]}{rest}_{n}. "
    return {"sentence": text, "option1": first, "option2": second, "answer": str(1 + n % 2)}


def mmlu(n: int, language: str, split: str) -> Json:
    subject = SUBJECTS[n // 2 % 2 if split == "test" else n % 2]
    question = f" {sentence(n, language)}?\n"
    return {"question": question, "subject": subject, "choices": words(n, language), "answer": n % 4}


def triviaqa(n: int, language: str, split: str) -> Json:
    aliases = words(n, language, 3)
    return {"question": f"{sentence(n, language)}?", "answer": {"aliases": aliases, "value": aliases[1]}}


def gsm8k(n: int, language: str, split: str) -> Json:
    result = ["18", "2,125", "-3", "15"][n % 4]
    return {"question": f"{sentence(n, language)}?", "answer": f"{n} + 1 = $<<{n}+1={n + 1}>>{n + 1}.\n#### {result}"}


def mgsm(n: int, language: str, split: str) -> Json:
    is_shot = split == "train"
    return {
        "question": f"{'Frage: ' if is_shot else ''}{sentence(n, language)}?",
        "answer": f"Schritt-für-Schritt-Antwort: Es sind {n}." if is_shot else None,
        "answer_number": [18, 2125, -3, 15][n % 4],
    }


def mathqa(n: int, language: str, split: str) -> Json:
    options = " , ".join(f"{letter} ) {word}" for letter, word in zip("abcde", words(n, language, 5), strict=True))
    return {"Problem": f"{sentence(n, language)} ?", "options": options + " ," * (n % 2), "correct": "abcde"[n % 5]}


def belebele(n: int, language: str, split: str) -> Json:
    # Two questions share a passage, and the passages lie in another order in German.
    passage = 1 - n // 2 if language == "de" else n // 2
    return {
        "link": f"https://example.org/{passage}",
        "flores_passage": f"{sentence(passage, language)}.",
        "question": f"{sentence(n, language)}? ",
        **{f"mc_answer{index + 1}": word for index, word in enumerate(words(n, language))},
        "correct_answer_num": str(1 + n % 4),
    }


def xnli(n: int, language: str, split: str) -> Json:
    return {"premise": f"{sentence(n, language)}.", "hypothesis": words(n, language)[0], "label": n % 3}


def exams(n: int, language: str, split: str) -> Json:
    question = {"stem": sentence(n, language), "choices": {"text": words(n, language), "label": list("ABCD")}}
    info = {"grade": 12, "language": {"en": "Other", "de": "German", "bg": "Bulgarian"}[language]}
    return {"id": f"{language}{n}", "question": question, "answerKey": "ABCD"[n % 4], "info": info}
