#!/usr/bin/env bash
# Telemetry through the stand-in for NVML.
source "$(dirname "$0")/lib.sh"

export STAND_IN_GPUS=4

STAND_IN_C2C=2 STAND_IN_IDLE=3 CUDA_VISIBLE_DEVICES=2,3 accept_expecting 0 --gpus-per-node 2
says '^PASS'
expect_lines '"index":0,"id":"GPU-here-2"' '"serial":"SN2"'
expect_lines '"device_id":"GPU-here-3"' '"temperature_c":63' '"ecc_uncorrected":0' '"power_w":650'
expect_lines '"device_id":"GPU-here-2"' '"pcie_width":1,'

STAND_IN_HOT=1 STAND_IN_SLOW=1 STAND_IN_NARROW=2 STAND_IN_ECC=3 STAND_IN_XID=0 STAND_IN_REMAP=0 STAND_IN_TURING=3 \
  accept_expecting 1
says 'HARDWARE: GPU 0 .*Xid 48'
says 'HARDWARE: GPU 0 .*failure to remap'
says 'HARDWARE: GPU 1 .*serial SN1.*heat slowed it for 100% of the load'
says 'SLOW: GPU 1 .*Likely cause: heat, up to 93'
says 'HARDWARE: GPU 2 .*x8 of x16'
says 'HARDWARE: GPU 3 .*uncorrected ECC'
says 'HARDWARE: GPU 3 .*waits for a reset'
expect_lines '"device_id":"GPU-here-3"' '"remapped_rows":5,'

export STAND_IN_GPUS=1

# The waiver's name, and a part of the finding. Each is HARDWARE until it is waived, and the page shows the waiver.
needs_waiver() {
  accept_expecting 1
  says "HARDWARE: GPU 0 .*$2.*give --waive $1"
  check_expecting 1 --waive "SN1:$1"
  says "waive SN1:$1 names no finding"
  check_expecting 0 --waive "SN0:$1" --format html
  says "Waived: SN0:$1"
  says "WARN: GPU 0 .*$2.*waived by --waive SN0:$1"
}

STAND_IN_UNAVAILABLE=0 needs_waiver gpu-lost 'fell off the bus .*Xid 79'
STAND_IN_OLD_ECC=0 needs_waiver earlier-ecc 'uncorrected ECC errors from before the test.*: 2'
STAND_IN_ECC_OFF=0 needs_waiver ecc-off 'can have ECC, and has it off'
STAND_IN_DIP=0 needs_waiver pcie-width 'ran at x4 of x16'
STAND_IN_X8=0 needs_waiver pcie-slot 'an x16 card in an x8 slot'
check_expecting 2 --waive SN0:pcie-slto
says "did you mean 'pcie-slot'"
STAND_IN_X8=0 STAND_IN_CARD_WIDTH=8 accept_expecting 0
STAND_IN_X8=0 STAND_IN_CARD_WIDTH=0 accept_expecting 3
says 'its PCIe width readings are absent'
STAND_IN_CARD_WIDTH=0 accept_expecting 0
STAND_IN_OLD_DRIVER=1 STAND_IN_XID=0 accept_expecting 1
says 'HARDWARE: GPU 0 .*Xid 48'
STAND_IN_LOST=0 STAND_IN_FAULT=0 accept_expecting 1
says 'HARDWARE: GPU 0 .*fell off the bus'
expect_no_lines '"xid_events":0'
STAND_IN_NO_HANDLE=0 accept_expecting 1
says 'HARDWARE: GPU 0 .*or another GPU of the node, fell off the bus'

# NVML's query, the reading that it gives, and the waiver.
lacks_reading() {
  STAND_IN_ABSENT=$1 accept_expecting 3
  says "INCOMPLETE: GPU 0 .*its $2 readings are absent.*--waive $3"
  (($(grep -c 'readings are absent' "$scratch/out") == 1)) || fail "it names readings that it has"
  check_expecting 0 --waive "$(hostname):$3"
}

lacks_reading Ecc ECC no-ecc
lacks_reading RegisterEvents Xid no-xid
lacks_reading EventSetWait Xid no-xid
lacks_reading RemappedRows remapping no-remapping
lacks_reading Reasons throttle no-throttle
lacks_reading CurrPcieLinkWidth 'PCIe width' no-pcie

# A sensor that is lost in the middle of a soak.
accept_expecting 0
sed -i '/"window":2/s/"xid_events":0,//' "$scratch"/runs/*.jsonl
check_expecting 3
says 'its Xid readings are absent'

STAND_IN_FORBIDDEN=0 accept_expecting 3
for absent in '"serial"' '"temperature_c"' '"ecc_uncorrected"' '"xid_events"' '"remap_pending"'; do
  expect_no_lines "$absent"
done
STAND_IN_NO_NVML=1 accept_expecting 3
STAND_IN_NO_NVML=1 accept_expecting 0 --waive=no-{ecc,xid,remapping,throttle,pcie}
says '^Waived: no-ecc, no-xid, no-remapping, no-throttle, no-pcie'
