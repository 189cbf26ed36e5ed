package geth

func tuneRuntime() {}
