# Run with `cmake -P`: writes RESULTS/README.md from the published records, with the program NESTMARK.
# With CHECK set it writes nothing, and fails if the file is stale.
cmake_minimum_required(VERSION 3.25)

file(GLOB_RECURSE records RELATIVE ${RESULTS} ${RESULTS}/*.jsonl)
list(FILTER records EXCLUDE REGEX "^runs/")

set(page [[
# Published results

`make results` writes this page from the records in this folder. `nestmark report RECORD` gives every row of one, and
[docs/contributing-results.md](../docs/contributing-results.md) says how to add a machine. Read
[docs/results.md](../docs/results.md) first: it says which of these figures need care.

]])
foreach(record IN LISTS records)
  string(APPEND page "- [${record}](${record})")
  string(REGEX REPLACE "\\.jsonl$" "" folder ${record})
  if(IS_DIRECTORY ${RESULTS}/${folder})
    string(APPEND page ", with [plots](${folder}/)")
  endif()
  string(APPEND page "\n")
endforeach()

if(records)
  execute_process(COMMAND ${NESTMARK} report --format md --digest -- ${records} WORKING_DIRECTORY ${RESULTS}
                  OUTPUT_VARIABLE report RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Only whole records in which nothing failed can be published.")
  endif()
  # The page has its own title.
  string(FIND "${report}" "\n" title_end)
  string(SUBSTRING "${report}" ${title_end} -1 report)
  string(APPEND page "${report}")
else()
  string(APPEND page "No record is published.\n")
endif()

if(CHECK)
  file(READ ${RESULTS}/README.md published)
  if(NOT published STREQUAL page)
    message(FATAL_ERROR "results/README.md is stale: run `make results`.")
  endif()
else()
  file(WRITE ${RESULTS}/README.md "${page}")
endif()
