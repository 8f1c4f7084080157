// What the tiler and the CPU's runtime both know of how a stencil's loops are grouped.
#pragma once

// For sweeps that read along Z. With more, their addresses and vectors outgrow the registers.
enum { NM_ROWS_TOGETHER = 3 };

// Of the sweeps that share one loop.
enum { NM_MOST_FUSED = 4 };
