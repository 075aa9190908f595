package main

import (
	"strings"
	"testing"
)

func TestTheNewsOfCtrlCIsToldOnceAndPromisesNothingMidWrite(t *testing.T) {
	for want, before := range map[string]func(*receipt){
		"; nothing was recorded": func(*receipt) {},
		"; recorded 2 runs":      func(t *receipt) { t.recording()(2) },
		"while recording":        func(t *receipt) { t.recording() },
	} {
		var counted receipt
		var news strings.Builder
		counted.want()
		before(&counted)
		counted.tell(&news)
		counted.tell(&news)
		if strings.Count(news.String(), want) != 1 {
			t.Errorf("got %q, want %q", &news, want)
		}
	}
}
