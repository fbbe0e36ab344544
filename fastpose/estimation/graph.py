"""The face graph. Left and right are the person's own."""

NODE_NAMES = (
    "forehead",
    *("brow_outer_right", "brow_inner_right", "brow_inner_left", "brow_outer_left"),
    *("eye_outer_right", "eye_inner_right", "eye_inner_left", "eye_outer_left"),
    *("nose_bridge", "nose_tip", "nose_wing_right", "nose_base", "nose_wing_left"),
    *("cheek_right", "cheek_left"),
    *("mouth_right", "lip_top", "mouth_left", "lip_bottom"),
    *("chin", "jaw_right", "jaw_left", "ear_right", "ear_left"),
)
