package validatorlist

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// column is what a column of a table, or a field in JSON, holds.
type column int

const (
	otherColumn column = iota
	pubkeyColumn
	indexColumn
	feeRecipientColumn
	gasLimitColumn
	columnKinds
)

// columnNames match a name in lower case, with only its letters.
var columnNames = [columnKinds]*regexp.Regexp{
	pubkeyColumn:       regexp.MustCompile(`^(validator|validating|voting|bls)?(pub|public)?keys?$`),
	indexColumn:        regexp.MustCompile(`^((validator)?(index|indices|indexes)|validators?|validatorid)$`),
	feeRecipientColumn: regexp.MustCompile(`feerecipient|^ethaddress$|^recipient$`),
	gasLimitColumn:     regexp.MustCompile(`gaslimit`),
}

var (
	nonLetters = regexp.MustCompile(`[^a-z]`)
	comments   = regexp.MustCompile(`(?m)^[ \t]*#[^,;\t\n].*|^[ \t]*#$|[ \t]#[ \t].*|^sep=.$`)
	longHex    = regexp.MustCompile(`(?i)^0x|[0-9a-f]{20}`)
)

func columnOf(name string) column {
	name = nonLetters.ReplaceAllString(strings.ToLower(name), "")
	return column(max(slices.IndexFunc(columnNames[:], func(pattern *regexp.Regexp) bool { return pattern != nil && pattern.MatchString(name) }), 0))
}

type row struct {
	line  int
	cells []string
}

func (r *row) place() string { return fmt.Sprintf("line %d", r.line) }

func isID(cell string) bool {
	return pubkeyPattern.MatchString(cell) || numberPattern.MatchString(cell)
}

// tableEntries takes CSV with or without a header. A validator on each line is a table of one column.
func tableEntries(text []byte) ([]entry, error) {
	rows, err := readRows(text)
	if err != nil {
		return nil, err
	}
	// Titles may stand above a header, but no validator does.
	header := -1
	for i, row := range rows {
		if slices.ContainsFunc(row.cells, isID) {
			break
		}
		if slices.ContainsFunc(row.cells, func(cell string) bool { return columnOf(cell) == pubkeyColumn || columnOf(cell) == indexColumn }) {
			header = i
		}
	}
	if header >= 0 {
		return entriesUnder(rows[header], rows[header+1:])
	}
	var entries []entry
	for _, row := range rows {
		found, err := row.entriesByShape(len(rows) == 1)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return entries, nil
}

// readRows leaves out comments and empty rows.
func readRows(text []byte) (rows []row, _ error) {
	text = comments.ReplaceAll([]byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil)
	reader := csv.NewReader(bytes.NewReader(text))
	// Cells may hold commas where they are not the separator, so the other separators come first.
	reader.Comma = slices.MaxFunc([]rune{'\t', ';', '|', ','}, func(a, b rune) int { return cmp.Compare(linesWith(text, a), linesWith(text, b)) })
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, reader.Comma != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is neither JSON nor valid CSV: %w", err)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if line, _ := reader.FieldPos(0); strings.Join(cells, "") != "" {
			rows = append(rows, row{line, cells})
		}
	}
}

// linesWith counts the lines that have this separator inside them.
func linesWith(text []byte, separator rune) (count int) {
	for line := range bytes.Lines(text) {
		if bytes.ContainsRune(bytes.TrimSpace(line), separator) {
			count++
		}
	}
	return count
}

func entriesUnder(header row, rows []row) (entries []entry, _ error) {
	positions := map[column]int{}
	for i, name := range header.cells {
		kind := columnOf(name)
		if first, repeated := positions[kind]; repeated && kind != otherColumn && kind != indexColumn {
			return nil, fmt.Errorf("%s: columns %d and %d are names for the same field: remove or rename one", header.place(), first+1, i+1)
		}
		// A column that is only called "index" may number the rows.
		if _, repeated := positions[kind]; !repeated || strings.Contains(strings.ToLower(name), "validator") {
			positions[kind] = i
		}
	}
	for _, row := range rows {
		if slices.Equal(row.cells, header.cells) {
			continue
		}
		if len(row.cells) > len(header.cells) && strings.Join(row.cells[len(header.cells):], "") != "" {
			return nil, fmt.Errorf("%s has more cells than the header on %s", row.place(), header.place())
		}
		cell := func(kind column) string {
			if i, present := positions[kind]; present && i < len(row.cells) {
				return row.cells[i]
			}
			return ""
		}
		entries = append(entries, entry{row.place(), cmp.Or(cell(pubkeyColumn), cell(indexColumn)), cell(feeRecipientColumn), cell(gasLimitColumn)})
	}
	return entries, nil
}

// entriesByShape reads a row of a table with no header, as far as its cells can mean only one thing.
func (r *row) entriesByShape(onlyRow bool) (entries []entry, _ error) {
	cells := strings.Fields(strings.Join(r.cells, " "))
	if len(r.cells) > 1 || !slices.ContainsFunc(cells, pubkeyPattern.MatchString) {
		cells = slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	}
	allAre := func(pattern *regexp.Regexp) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return !pattern.MatchString(cell) })
	}
	if len(cells) == 1 || allAre(pubkeyPattern) || (onlyRow && allAre(numberPattern)) {
		for _, cell := range cells {
			entries = append(entries, entry{place: r.place(), id: cell})
		}
		return entries, nil
	}
	found := entry{place: r.place()}
	for i, cell := range cells {
		switch {
		case pubkeyPattern.MatchString(cell) && !pubkeyPattern.MatchString(found.id), i == 0 && numberPattern.MatchString(cell):
			found.id = cell
		case addressPattern.MatchString(cell) && found.feeRecipient == "":
			found.feeRecipient = cell
		case i > 0 && cells[i-1] == found.feeRecipient && (numberPattern.MatchString(cell) || groupedNumber.MatchString(cell)):
			found.gasLimit = cell
		// Any other text is a label.
		case longHex.MatchString(cell), numberPattern.MatchString(cell), groupedNumber.MatchString(cell):
			return nil, fmt.Errorf("%s: assay cannot tell what column %d holds. Add a header that names the columns, such as pubkey,fee_recipient,gas_limit", r.place(), i+1)
		}
	}
	return []entry{found}, nil
}
