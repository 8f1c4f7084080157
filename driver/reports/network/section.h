// The network's part of a report.
#pragma once

#include "driver/reports/formats/document.h"
#include "driver/reports/plots/plots.h"

// Nothing, where the report has no plane. `plots` may be NULL.
void nm_compose_network(const nm_document *document, const nm_report *report, nm_plots *plots, bool is_brief);

// Bandwidth by pair, and latency and bandwidth against size, for the latest planes.
void nm_plot_network(nm_plots *plots);
