"""MFCC, CQT and the `features` command against librosa and audioFlux."""

import argparse
import importlib.util
import sys
import tempfile
from pathlib import Path

import librosa
import numpy as np
import polars as pl
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.harness import ONE_THREAD, RAILSENSE, process, race, speed_heading, speed_row
from railsense.features import cqt, mfcc

RATE = 22050
CLIP_SECONDS = 17
LIBROSA_SCRIPT = """
import pathlib, sys
import librosa, numpy as np
rows = []
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.wav")):
    sound, rate = librosa.load(path, sr=None)
    mfcc = librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=40, n_fft=1024)
    rows.append([*mfcc.mean(axis=1), *np.abs(librosa.cqt(sound, sr=rate)).mean(axis=1)])
np.savetxt(sys.argv[2], rows, delimiter=",")
"""


def librosa_mfcc(sound, rate):
    return librosa.feature.mfcc(y=sound, sr=rate, n_mfcc=40, n_fft=1024)


def librosa_cqt(sound, rate):
    return np.abs(librosa.cqt(sound, sr=rate))


def relative_error(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


def against_librosa(work, sound, rate):
    # On a batch librosa takes one decibel floor for all rows; this noise never reaches it.
    np.testing.assert_allclose(mfcc(sound, rate), librosa_mfcc(sound, rate), rtol=0, atol=0.01)
    assert relative_error(cqt(sound, rate), librosa_cqt(sound, rate)) < 0.002
    our_mfcc, their_mfcc, our_cqt, their_cqt = race(
        lambda: mfcc(sound, rate),
        lambda: librosa_mfcc(sound, rate),
        lambda: cqt(sound, rate),
        lambda: librosa_cqt(sound, rate),
        rounds=51,
    )
    speed_row(f"MFCC + CQT, {work}", our_mfcc + our_cqt, "librosa", their_mfcc + their_cqt)
    speed_row(f"MFCC, {work}", our_mfcc, "librosa", their_mfcc)
    speed_row(f"CQT, {work}", our_cqt, "librosa", their_cqt)


def against_audioflux(work, clip):
    """audioFlux's objects are built once, outside the timing.

    Its mel scale and framing are its own, so its results are checked only for their likeness.
    """
    import audioflux
    from audioflux import type as kinds

    mel = audioflux.BFT(
        num=128,
        radix2_exp=10,
        samplate=RATE,
        slide_length=512,
        scale_type=kinds.SpectralFilterBankScaleType.MEL,
        normal_type=kinds.SpectralFilterBankNormalType.AREA,
        data_type=kinds.SpectralDataType.POWER,
    )
    cepstrum = audioflux.XXCC(128)
    constant_q = audioflux.CQT(num=84, samplate=RATE, slide_length=512)

    def their_mfcc():
        power = mel.bft(clip, result_type=1)
        cepstrum.set_time_length(power.shape[-1])
        return cepstrum.xxcc(power, 40)

    def their_cqt():
        return np.abs(constant_q.cqt(clip))

    assert np.corrcoef(mfcc(clip, RATE)[1, 1:-1], their_mfcc()[1])[0, 1] > 0.9
    assert np.corrcoef(cqt(clip, RATE).ravel(), their_cqt().ravel())[0, 1] > 0.95
    for name, ours, theirs in ("MFCC", mfcc, their_mfcc), ("CQT", cqt, their_cqt):
        our_time, their_time = race(lambda ours=ours: ours(clip, RATE), theirs, rounds=51)
        speed_row(f"{name}, {work}", our_time, "audioFlux", their_time)


def transforms():
    noise = np.random.default_rng(0).standard_normal(CLIP_SECONDS * 48000, np.float32) / 10
    clip = noise[: CLIP_SECONDS * RATE]
    with threadpool_limits(1):
        against_librosa("17 s clip", clip, RATE)
        if importlib.util.find_spec("audioflux"):
            against_audioflux("17 s clip", clip)
        against_librosa("17 windows of 1 s", clip.reshape(-1, 1, RATE), RATE)
        against_librosa("17 windows of 1 s at 48 kHz", noise.reshape(-1, 1, 48000), 48000)


def whole_process(count):
    """Each side runs on one thread, and then as it does by default, with every core to use."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        clips, ours, theirs = (Path(name, it) for it in ("clips", "ours.csv", "theirs.csv"))
        clips.mkdir()
        for number in range(count):
            noise = rng.standard_normal(CLIP_SECONDS * RATE, np.float32) / 10
            soundfile.write(clips / f"{number:04}.wav", noise, RATE)
        command = *RAILSENSE, "features", clips, "--whole", "-o", ours
        for threads, jobs, env in ("one thread", ["--jobs", 1], ONE_THREAD), ("all cores", [], {}):
            our_time = process(*command, *jobs, env=env).seconds
            their_time = process(
                sys.executable, "-c", LIBROSA_SCRIPT, clips, theirs, env=env
            ).seconds
            values = pl.read_csv(ours).select("^(mfcc|cqt)_.*$")
            np.testing.assert_allclose(values, np.loadtxt(theirs, delimiter=","), atol=1e-3)
            speed_row(
                f"`features`, {count} clips, {threads}", our_time, "librosa script", their_time
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=720)
    clips = parser.parse_args().clips
    speed_heading("Features")
    transforms()
    whole_process(clips)
