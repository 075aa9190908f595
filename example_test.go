package asrun_test

import (
	"context"
	"fmt"
	"log"

	"github.com/asrun-dev/asrun"
)

func ExampleVerify() {
	report, err := asrun.Verify(context.Background(), "public", asrun.VerifyOptions{KeyFiles: []string{"asrun.pub"}, Strict: true})
	if err != nil {
		log.Fatal(err) // it could not tell
	}
	for _, p := range report.Problems {
		fmt.Println(p.Path, p.Problem.Problem)
	}
	fmt.Println("verified:", report.OK(), "pages:", report.Pages)
	// Output: verified: true pages: rebuilt
}

func ExampleRecord() {
	runs, err := asrun.Record(context.Background(), []string{"junit.xml"}, asrun.RecordOptions{Suite: "unit", Label: "linux"})
	if err != nil {
		log.Fatal(err) // nothing was recorded
	}
	for _, run := range runs {
		fmt.Println(run.Series(), run.Verdict, run.Counts.Failed, "of", run.Counts.Total)
	}
	// Output: unit:linux failed 1 of 2
}
