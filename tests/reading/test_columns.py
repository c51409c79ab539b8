"""Names, units and gravity."""

import numpy as np
import pytest
from signals import G, names, read_text, shaking, table_text

import railsense
from railsense.reading.options import ReadOptions
from railsense.reading.tables.names import NO_SIGNAL, OTHER, parse_name

X, Y, Z = VALUES = shaking(400)


def read(folder, columns, **options):
    return read_text(folder, table_text(columns), rate=100, **options)


@pytest.mark.parametrize(
    ("header", "role", "unit"),
    [
        ("AccX", "ax", ""),
        ("AcZ", "az", ""),
        ("y-axis (g)", "ay", "g"),
        ("X Accel / g", "ax", "g"),
        ("field.linear_acceleration.y", "ay", ""),
        ("accelerometerAccelerationZ(G)", "az", "G"),
        ("acc_x_m_s2", "ax", "m_s2"),
        ("az_mps2", "az", "mps2"),
        ("Acceleration (x)", "ax", ""),
        ("wx", "gx", ""),
        ("gy", "gy", ""),
        ("G_Z [mdps]", "gz", "mdps"),
        ("angular_velocity.z", "gz", ""),
        ("gyro_x_deg_s", "gx", "deg_s"),
        ("X (rad/s)", "gx", "rad/s"),
        ("gx (g)", "ax", "g"),
        ("Left rail [g]", "left", "g"),
        ("timeMs", "time", "Ms"),
        ("time_us", "time", "us"),
        ("speed_km_h", "speed", "km_h"),
        ("Meter", "distance", ""),
        ("km", "distance", "km"),
        ("TgF", NO_SIGNAL, ""),
        ("acc_norm", NO_SIGNAL, ""),
        ("Absolute acceleration (m/s^2)", NO_SIGNAL, "m/s^2"),
        ("label", NO_SIGNAL, ""),
        ("Unnamed: 0", NO_SIGNAL, ""),
        ("x (m)", NO_SIGNAL, "m"),
        ("X (µT)", OTHER, "µT"),
        ("Gravity X (m/s^2)", OTHER, "m/s^2"),
        ("acc2_x", OTHER, ""),
        ("yaw", OTHER, ""),
        ("max", OTHER, ""),
    ],
)
def test_names(header, role, unit):
    name = parse_name(header)
    assert (name.role, name.unit) == (role, unit)


def test_a_unit_is_never_guessed(tmp_path):
    recording = read(tmp_path, {"ax": X, "ay": Y, "az": Z})
    assert {channel.unit for channel in recording.channels} == {"unstated"}
    np.testing.assert_allclose(recording.samples, VALUES, atol=2e-6)


@pytest.mark.parametrize("units", ["ax=0.122mg", "A_x=0.122 mg/LSB", {"acc": "1.22e-4g"}])
def test_counts_take_a_scale(tmp_path, units):
    recording = read(tmp_path, {"A_X [LSB]": X / (0.122e-3 * G)}, units=units)
    assert recording.channels[0].unit == "m/s^2"
    np.testing.assert_allclose(recording.samples[0], X, atol=1e-6)


def test_counts_and_linear_twins_give_way(tmp_path):
    counts = read(tmp_path, {"A_Z [LSB]": Z * 835, "A_Z [mg]": Z / G * 1000})
    twins = read(tmp_path, {"az": Z - G, "gFz": Z / G})
    for recording in (counts, twins):
        np.testing.assert_allclose(recording.samples, [Z], atol=1e-5)
    with pytest.raises(railsense.RailsenseError, match=r"both mean az.*--columns"):
        read(tmp_path, {"az": Z, "acc_z": Z})


def test_units_that_do_not_apply_are_not_passed_over(tmp_path):
    with pytest.raises(railsense.RailsenseError, match="'deg/s' is not a unit for column ax"):
        read(tmp_path, {"ax": X}, units="ax=deg/s")
    with pytest.warns(railsense.RailsenseWarning, match="no such column"):
        read(tmp_path, {"ax": X}, units="xa=g")
    with pytest.warns(railsense.RailsenseWarning, match="the file states m/s"):
        recording = read(tmp_path, {"ax (m/s2)": X}, units="ax=g")
    np.testing.assert_allclose(recording.samples[0], X, atol=2e-6)


@pytest.mark.parametrize(
    ("pattern", "values", "gravity"),
    [
        ("a{} (m/s2)", VALUES, True),
        ("a{} (m/s2)", VALUES[::-1], True),
        ("a{} (m/s2)", VALUES - [[0], [0], [G]], False),
        ("linear_acceleration.{}", VALUES, True),
        ("a{}", VALUES / G, True),
        ("a{}", VALUES / G * 16384, True),
        ("a{}", VALUES - [[0], [0], [G]], False),
        ("a{}", VALUES + 30, None),
    ],
)
def test_gravity_is_told_from_the_data(tmp_path, pattern, values, gravity):
    columns = {pattern.format(axis): row for axis, row in zip("xyz", values, strict=True)}
    assert read(tmp_path, columns, channels="ax").channels[0].gravity is gravity


def test_one_axis_tells_only_if_it_is_the_upright_one(tmp_path):
    alone = [{"az": Z}, {"az": Z - G}, {"ax": X}]
    assert [read(tmp_path, each).channels[0].gravity for each in alone] == [True, False, None]


def test_context_is_never_a_channel(tmp_path):
    metres, ones = np.arange(400) / 10, np.ones(400)
    columns = {"Meter": metres, "Speed": 36 * ones, "lat": 47 * ones, "lon": 8 * ones, "Vib": X}
    columns["lat"][:100] = columns["lon"][:100] = 0
    plain, stated = read(tmp_path, columns), read(tmp_path, columns, units="speed=km/h,METER=m")
    assert names(plain) == names(stated) == ["Vib"]
    assert np.isnan(next(plain.blocks()).fixes.speed).all()
    fixes = next(stated.blocks()).fixes
    np.testing.assert_allclose([fixes.time_s * 10, fixes.distance], [np.arange(40)] * 2)
    np.testing.assert_allclose(fixes.speed, 10)
    np.testing.assert_array_equal(fixes.latitude, [np.nan] * 10 + [47] * 30)
    with pytest.raises(railsense.RailsenseError, match="no channel Speed"):
        read(tmp_path, columns, channels="Speed")


@pytest.mark.parametrize(
    "options", [{"rate": 0}, {"rate": float("nan")}, {"units": "g"}, {"channels": "ax,AX"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(railsense.RailsenseError, match=f"--{next(iter(options))}"):
        ReadOptions.parse(**options)
