"""The ways in which files spell yes and no."""

YES_NO = {
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true", "t"], 1.0),
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false", "f"], 0.0),
}
