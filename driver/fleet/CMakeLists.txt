# Hardware acceptance: the plan of one node's screening, and the judging of many nodes' records.
add_library(nm_fleet STATIC
  coverage.c differences.c draft.c exports.c fleet.c gather.c health.c history.c host.c hostlist.c inventory.c
  kept_limits.c likes.c limits.c nvlinks.c prometheus.c quantity.c requests.c screening.c sensors.c sheet.c sign_off.c
  soak.c speed.c terms.c waivers.c
  network/breakdown.c network/clusters.c network/cuts.c network/limits.c network/messages.c network/network.c
  network/ports.c)
target_link_libraries(nm_fleet PUBLIC nm_harness nm_reports deps::jansson)
