package html_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// requireFitsAPhone finds text that is off a screen of 390 px, or too small to read. Only a log may scroll.
func requireFitsAPhone(t *testing.T, page tab) {
	t.Helper()
	page.resize(390)
	defer page.resize(1280)
	page.until(`innerWidth === 390 && [...document.querySelectorAll(".plot")].every((plot) => plot.firstChild?.clientWidth <= plot.clientWidth + 1)`)
	require.Empty(t, evaluate[[]string](page, `[...document.querySelectorAll("body *:not(script, option, .log *)")].filter((e) => {
		const box = e.getBoundingClientRect();
		const hasText = [...e.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
		return hasText && box.width > 0 && (box.left < 0 || box.right > 390 || box.height < 11);
	}).map((e) => e.textContent)`))
}
