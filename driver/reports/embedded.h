// Files that are built into the program, so that it needs none beside it.
#pragma once

extern const unsigned char nm_embedded_page_css[];
extern const unsigned char nm_embedded_style_gp[];
extern const unsigned char nm_embedded_bars_gp[], nm_embedded_pairs_gp[], nm_embedded_roofline_gp[],
    nm_embedded_shapes_gp[], nm_embedded_sweep_gp[];
