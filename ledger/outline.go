package ledger

import (
	"encoding/binary"
	"slices"

	"github.com/asrun-dev/asrun/evidence"
)

func (s *Snapshot) testList(id int64) ([]evidence.Key, error) {
	var packed []byte
	_, err := s.one(`SELECT keys FROM test_lists WHERE id = ?`, []any{id}, &packed)
	keys := make([]evidence.Key, len(packed)/8)
	for i := range keys {
		keys[i] = evidence.Key(binary.BigEndian.Uint64(packed[8*i:]))
	}
	return keys, err
}

func packKeys(keys []evidence.Key) []byte {
	packed := make([]byte, 0, 8*len(keys))
	for _, key := range keys {
		packed = binary.BigEndian.AppendUint64(packed, uint64(key))
	}
	return packed
}

// packOutcomes lists those that are not plain passes, each as the number of
// passes before it and its own byte. A history reads every run's, and nearly
// all tests pass.
func packOutcomes(outcomes []evidence.Outcome) []byte {
	var packed []byte
	var passes uint64
	for _, outcome := range outcomes {
		if outcome == evidence.OutcomePassed {
			passes++
		} else {
			packed, passes = append(binary.AppendUvarint(packed, passes), byte(outcome)), 0
		}
	}
	return packed
}

func unpackOutcomes(packed []byte, tests int) ([]evidence.Outcome, error) {
	outcomes := slices.Repeat([]evidence.Outcome{evidence.OutcomePassed}, tests)
	for rest := outcomes; len(packed) > 0; {
		passes, n := binary.Uvarint(packed)
		if n <= 0 || n == len(packed) || passes >= uint64(len(rest)) {
			return nil, damaged("an outline does not fit its test list")
		}
		rest[passes] = evidence.Outcome(packed[n])
		rest, packed = rest[passes+1:], packed[n+1:]
	}
	return outcomes, nil
}
