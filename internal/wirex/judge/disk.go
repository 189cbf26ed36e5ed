package judge

import "regexp"

var diskFull = regexp.MustCompile(`(?i)no space left on device|dis[ck] quota exceeded`)

// UnlessDiskFull does not charge the machine's full disk to the client. No disk
// excuses calling an invalid block valid.
func UnlessDiskFull(found Verdict, clientLog []string, logDiskFull bool) Verdict {
	if !found.Class.Fails() || found.Class == Accepted || found.Class == TransientValid {
		return found
	}
	if logDiskFull {
		return Setup.Because("the client's disk is full: there is no room for its log")
	}
	for _, line := range clientLog {
		if cause := diskFull.FindString(line); cause != "" {
			return Setup.Because("the client's disk is full: its log says %q", cause)
		}
	}
	return found
}
