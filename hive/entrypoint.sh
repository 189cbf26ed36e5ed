#!/bin/sh
# The image's entrypoint. Hive starts a simulator with no arguments, and with
# HIVE_SIMULATOR set. Any other use is plain assay.
if [ $# -gt 0 ] || [ -z "$HIVE_SIMULATOR" ]; then
	exec assay "$@"
fi

# GOTRACEBACK makes a crash end by a signal, and not with assay's own status 2.
GOTRACEBACK=crash assay wirex ${FIXTURES:+--input "$FIXTURES"} ${FORKS:+--fork "$FORKS"} ${FORMATS:+--format "$FORMATS"} ${MODES:+--mode "$MODES"} ${QUICK:+"--quick=$QUICK"}
status=$?

# Hive reads no exit status, and does not count a suite that was never ended. So
# after a crash or a kill, a second suite reports the failure.
if [ "$status" -gt 2 ]; then
	ASSAY_HIVE_DIED_WITH=$status assay wirex
fi
exit "$status"
