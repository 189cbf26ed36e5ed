package judge

// FailureNames are the Failures as text.
func FailureNames() (names []string) {
	for _, class := range Failures {
		names = append(names, string(class))
	}
	return names
}
