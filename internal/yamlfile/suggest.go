package yamlfile

import (
	"fmt"
	"slices"
	"strings"
)

// Suggest ends a message about an unknown word: it offers the nearest known
// one, and lists them all when none is near.
func Suggest(word string, known []string) string {
	if len(known) == 0 {
		return "none is allowed here"
	}
	word = strings.ToLower(fmt.Sprintf("%.64s", word))
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(word, a) - distance(word, b) })
	if distance(word, nearest) <= max(2, len(word)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(known, ", ")
}

// distance is the Levenshtein distance in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
