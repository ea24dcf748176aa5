"""The standard fields of the point formats of LAS, in the order in which they follow X, Y and Z.

The names are laspy's. They are written out because stored files depend on them, and importing laspy takes 0.1 s.
"""

# A name and a NumPy type, or the bit fields of one byte, each with its width, from the lowest bit.
Item = tuple[str, str] | dict[str, int]

_OLDER: list[Item] = [
    ("intensity", "u2"),
    {"return_number": 3, "number_of_returns": 3, "scan_direction_flag": 1, "edge_of_flight_line": 1},
    {"classification": 5, "synthetic": 1, "key_point": 1, "withheld": 1},
    ("scan_angle_rank", "i1"),
    ("user_data", "u1"),
    ("point_source_id", "u2"),
]
_TIME: list[Item] = [("gps_time", "f8")]
_NEWER: list[Item] = [
    ("intensity", "u2"),
    {"return_number": 4, "number_of_returns": 4},
    {
        "synthetic": 1,
        "key_point": 1,
        "withheld": 1,
        "overlap": 1,
        "scanner_channel": 2,
        "scan_direction_flag": 1,
        "edge_of_flight_line": 1,
    },
    ("classification", "u1"),
    ("user_data", "u1"),
    ("scan_angle", "i2"),
    ("point_source_id", "u2"),
    *_TIME,
]
_COLOUR: list[Item] = [("red", "u2"), ("green", "u2"), ("blue", "u2")]
_INFRARED: list[Item] = [("nir", "u2")]
_WAVEFORM: list[Item] = [
    ("wavepacket_index", "u1"),
    ("wavepacket_offset", "u8"),
    ("wavepacket_size", "u4"),
    ("return_point_wave_location", "f4"),
    ("x_t", "f4"),
    ("y_t", "f4"),
    ("z_t", "f4"),
]

POINT_FORMATS = {
    0: _OLDER,
    1: _OLDER + _TIME,
    2: _OLDER + _COLOUR,
    3: _OLDER + _TIME + _COLOUR,
    4: _OLDER + _TIME + _WAVEFORM,
    5: _OLDER + _TIME + _COLOUR + _WAVEFORM,
    6: _NEWER,
    7: _NEWER + _COLOUR,
    8: _NEWER + _COLOUR + _INFRARED,
    9: _NEWER + _WAVEFORM,
    10: _NEWER + _COLOUR + _INFRARED + _WAVEFORM,
}
