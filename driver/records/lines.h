// The JSON of a record's lines.
#pragma once

#include "driver/records/writer.h"

json_t *nm_run_line(const nm_plan *plan, const nm_provenance *provenance);
json_t *nm_row_line(const nm_plan *plan, const nm_outcome *outcome, bool anonymize);

json_t *nm_json_device_id(const nm_device_info *device, bool anonymize);
