"""Many short recordings: whole scans on one core and on more."""

import argparse
import shutil
import tempfile
from pathlib import Path

import soundfile

import railsense
from benchmarks.harness import RAILSENSE, duration, heading, process, row
from railsense.cores import cores


def cut_clips(ride, folder, count, seconds):
    sound, rate = soundfile.read(ride, dtype="int16")
    folder.mkdir()
    for number in range(count):
        start = number * rate // 7 % (len(sound) - seconds * rate)
        soundfile.write(folder / f"{number:04}.wav", sound[start : start + seconds * rate], rate)
    return folder


def scan(model, clips, output, jobs):
    """A core that is not asked for is not there, or libraries would use it by themselves."""
    shutil.rmtree(output, ignore_errors=True)
    pinned = "taskset", "-c", f"0-{jobs - 1}"
    return process(*pinned, *RAILSENSE, "scan", model, clips, "-o", output)


def race_cores(scratch, counts, rounds):
    cart = railsense.simulate("cart", scratch / "cart", passes=1)
    railsense.train(cart, model := scratch / "model")
    many = cores(None)
    heading("Clips of 3 s, stereo, `auto`", "clips", "one core", f"{many} cores", "ratio")
    for count in counts:
        clips = cut_clips(cart / "passes" / "pass_1.wav", scratch / str(count), count, 3)
        turns = [
            [scan(model, clips, scratch / "out", jobs).seconds for jobs in (1, many)]
            for _ in range(rounds)
        ]
        one, every = map(min, zip(*turns, strict=True))
        row(count, duration(one), duration(every), f"{one / every:.2f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[30, 200, 1000])
    parser.add_argument("--rounds", type=int, default=3)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        race_cores(Path(name), asked.clips, asked.rounds)
