"""Generate the example: a shop that sells used phones in four conditions.

Its technician has graded 20 of 400 phones. Customers were shown pairs of phones and asked which is
in better shape. Apart from that, in battles.csv people compare five chatbots' answers to 60 prompts.

Nothing here is real: every value is drawn from the seeded model below.
"""

import csv
import math
import random
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

GRADES = ["poor", "fair", "good", "excellent"]
THRESHOLDS = [-2.5, 0.0, 2.5]
BODIES = {"aluminium": 0.6, "glass": -0.6, "plastic": 0.0}
SOURCES = {"trade-in": 0.0, "return": 1.0, "company fleet": -0.8}
FEATURES = [
    "age_months",
    "battery",
    "scratches",
    "dents",
    "repairs",
    "storage_gb",
    "body",
    "source",
    "had_case",
]
COLUMNS = ["id", *FEATURES, "grade"]

# Of the seeds 0 to 14, this one gave the linear model its median errors, with and without the votes.
rng = random.Random(14)


@dataclass
class Phone:
    id: str
    features: list[object]
    condition: float

    def grade(self) -> str:
        """The technician's verdict, which is not quite the same from one day to the next."""
        return GRADES[bisect(THRESHOLDS, self.condition + rng.gauss(0, 0.5))]


def count(mean: float) -> int:
    return sum(rng.random() < mean / 20 for _ in range(20))


def phone(number: int) -> Phone:
    age = rng.randint(2, 48)
    battery = min(100, round(100 - 0.35 * age + rng.gauss(0, 5)))
    scratches, dents, repairs = count(1.5 + age / 16), count(0.7), count(0.4)
    body, source, had_case = (
        rng.choice(list(BODIES)),
        rng.choice(list(SOURCES)),
        rng.random() < 0.6,
    )
    wear = 0.04 * age + 0.12 * (100 - battery) + 0.6 * scratches + 1.2 * dents + 0.9 * repairs
    condition = 4.5 - wear + BODIES[body] + SOURCES[source] + 0.8 * had_case + rng.gauss(0, 0.4)
    reported_battery = battery if rng.random() > 0.03 else ""
    storage = rng.choice([64, 128, 256])
    features = [
        age,
        reported_battery,
        scratches,
        dents,
        repairs,
        storage,
        body,
        source,
        "yes" if had_case else "no",
    ]
    return Phone(f"P{number:04}", features, condition)


def votes(left: Phone, right: Phone, voters: int = 3) -> list[object]:
    """Customers see less than the technician, and one in ten just clicks."""
    prefers_left = 0.05 + 0.9 / (1 + math.exp(0.7 * (right.condition - left.condition)))
    left_votes = sum(rng.random() < prefers_left for _ in range(voters))
    return [left.id, right.id, left_votes, voters - left_votes]


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with Path(__file__).with_name(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def battles() -> Iterable[list[object]]:
    """Ten votes on each prompt, on which each chatbot does better or worse than usual."""
    skills = {"aster": 1.2, "birch": 0.5, "cedar": 0.3, "dahlia": -0.6, "elm": -1.4}
    for prompt in range(1, 61):
        answers = {name: rng.gauss(skill, 1) for name, skill in skills.items()}
        for _ in range(10):
            left, right = rng.sample(list(skills), 2)
            gap = answers[left] - answers[right] + rng.gauss(0, 1.5)
            yield [left, right, "left" if gap > 0.3 else "right" if gap < -0.3 else "tie", prompt]


def main() -> None:
    stock, later = (
        [phone(number) for number in range(1, 401)],
        [phone(number) for number in range(401, 701)],
    )
    graded = {item.id for item in rng.sample(stock, 20)}
    write(
        "phones.csv",
        COLUMNS,
        ([p.id, *p.features, p.grade() if p.id in graded else ""] for p in stock),
    )
    write(
        "pairs.csv",
        ["left", "right", "left_votes", "right_votes"],
        (votes(*rng.sample(stock, 2)) for _ in range(800)),
    )
    write("test.csv", COLUMNS, ([p.id, *p.features, p.grade()] for p in later))
    write("battles.csv", ["left", "right", "winner", "prompt"], battles())


if __name__ == "__main__":
    main()
