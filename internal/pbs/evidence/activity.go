package evidence

// Activity counts the log's lines about requests. A nil log has none.
func (l *Log) Activity() (lines int) {
	if l == nil {
		return 0
	}
	for marker, count := range l.Markers {
		// That one is written at start-up.
		if marker != MarkSecretHeader {
			lines += count
		}
	}
	return lines
}

// Activity is how much all counters grew together. Nil metrics have none.
func (m *Metrics) Activity() (growth uint64) {
	if m == nil {
		return 0
	}
	for _, sample := range m.Samples {
		growth += sample.Count
	}
	return growth
}
