#include "driver/reports/network/section.h"

#include "driver/reports/network/tables.h"
#include "driver/support/text.h"

void nm_compose_network(const nm_document *document, const nm_report *report, nm_plots *plots, bool is_brief) {
  if (!report->plane_count)
    return;
  document->format->heading(document->out, 1, "Network");
  for (int i = 0; plots && i < plots->count; i++) {
    const nm_plot *plot = &plots->plot[i];
    if (plot->family && nm_text_equal(plot->family, "net"))
      nm_html_figure(document->out, nm_plot_path(plots, plot, "svg"), plot->caption);
  }
  NM_EACH (const nm_plane, plane, report->planes, report->plane_count) {
    nm_write_network_sizes(document, plane, is_brief);
    if (!is_brief)
      nm_write_network_ports(document, plane);
  }
}
