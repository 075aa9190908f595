package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type githubWorkflow struct {
	Defaults struct {
		Run struct {
			Dir string `yaml:"working-directory"`
		}
	}
	Jobs map[string]githubJob
}

type githubJob struct {
	If       string
	Strategy struct{ Matrix struct{ Shard []string } }
	Steps    []githubStep
}

type githubStep struct {
	If, Uses, Run string
	With, Env     map[string]string
}

// githubContext is the values that a workflow's expressions can name.
type githubContext map[string]string

// expand evaluates the little of GitHub's expressions that the workflow uses:
// names, text, ==, && and ||. False is "".
func (c githubContext) expand(f *forge, text string) string {
	term := func(text string) string {
		text = strings.TrimSpace(text)
		value, known := c[text]
		if !known && !strings.HasPrefix(text, "'") {
			f.t.Fatalf("the stand-in does not know %s", text)
		}
		if known {
			return value
		}
		return strings.Trim(text, "'")
	}
	return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(expression string) (value string) {
		for choice := range strings.SplitSeq(strings.Trim(expression, "${}"), "||") {
			for condition := range strings.SplitSeq(choice, "&&") {
				left, right, compares := strings.Cut(condition, "==")
				if value = term(left); compares && value != term(right) {
					value = ""
				}
				if value == "" {
					break
				}
			}
			if value != "" {
				break
			}
		}
		return value
	})
}

// holds reports whether a job or a step runs, once something before it failed or not.
func (c githubContext) holds(f *forge, condition string, failed bool) bool {
	if failed && !strings.Contains(condition, "cancelled()") {
		return false
	}
	return condition == "" || c.expand(f, "${{"+strings.Trim(condition, "${}")+"}}") != ""
}

// github treats every pull request as a fork's, which gets no secret.
func (f *forge) github(e event) pipeline {
	workflow := readWorkflow[githubWorkflow](f, e.commit, ".github/workflows/asrun.yml")
	shared := githubContext{"github.event_name": "push", "secrets.ASRUN_SIGNING_KEY": f.secret, "!cancelled()": "true"}
	if e.request {
		shared["github.event_name"], shared["secrets.ASRUN_SIGNING_KEY"] = "pull_request", ""
	}
	done, artifacts := pipeline{}, f.t.TempDir()
	for _, name := range []string{"test", "compare", "publish"} {
		job := workflow.Jobs[name]
		if !shared.holds(f, job.If, done["test"].code != 0) {
			continue
		}
		legs := job.Strategy.Matrix.Shard
		if legs == nil {
			legs = []string{""}
		}
		for i, shard := range legs {
			c := maps.Clone(shared)
			c["matrix.shard"], c["strategy.job-index"], c["strategy.job-total"] = shard, strconv.Itoa(i), strconv.Itoa(len(legs))
			c["runner.temp"] = f.t.TempDir()
			done.add(name, f.githubJob(job, c, e, workflow.Defaults.Run.Dir, artifacts))
		}
	}
	return done
}

func (f *forge) githubJob(job githubJob, c githubContext, e event, dir, artifacts string) (result ended) {
	w, summary := newWorkspace(f.t), c["runner.temp"]+"/summary"
	w.env = append(w.env, "GITHUB_ACTIONS=true", "GITHUB_SHA="+e.commit, "RUNNER_TEMP="+c["runner.temp"], "GITHUB_STEP_SUMMARY="+summary)
	for _, step := range job.Steps {
		if !c.holds(f, step.If, result.code != 0) || preparesMachine(step.Run) {
			continue
		}
		path := c.expand(f, step.With["path"])
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "":
			shell := &workspace{t: f.t, dir: w.path(dir), env: slices.Clone(w.env)}
			for name, value := range step.Env {
				shell.env = append(shell.env, name+"="+c.expand(f, value))
			}
			result = shell.try("bash", "-eo", "pipefail", "-c", step.Run)
		case "actions/checkout":
			f.checkout(w, e.commit, step.With["fetch-depth"] == "0")
		case "actions/upload-artifact":
			w.try("sh", "-c", `cp $0 "$1"`, path, artifacts)
		case "actions/download-artifact":
			w.want(0, "cp", "-R", artifacts, path)
		case "actions/upload-pages-artifact": // it leaves hidden files out
			f.pages = f.t.TempDir()
			w.want(0, "sh", "-c", `cp -R "$0"/* "$1"`, path, f.pages)
		case "actions/setup-go", "actions/deploy-pages":
		default:
			f.t.Fatalf("the stand-in does not know %s", action)
		}
	}
	result.stdout = cmp.Or(w.try("cat", summary).stdout, result.stdout)
	return result
}

type gitlabJob struct {
	Variables map[string]string
	Parallel  int
	Rules     []struct{ If, When string }
	Before    []string `yaml:"before_script"`
	Script    []string
	Pages     struct{ Publish string }
	Artifacts struct{ Paths []string }
}

// runs evaluates the job's rules, each of which compares a variable with another or with text.
func (job gitlabJob) runs(variables map[string]string, failed bool) bool {
	for _, rule := range job.Rules {
		left, right, _ := strings.Cut(rule.If, " == ")
		if variables[left[1:]] == cmp.Or(variables[right[1:]], strings.Trim(right, `"`)) {
			return !failed || rule.When == "always"
		}
	}
	return false
}

// gitlab treats every merge request as a fork's, which gets no secret.
func (f *forge) gitlab(e event) pipeline {
	workflow := readWorkflow[map[string]gitlabJob](f, e.commit, ".gitlab-ci.yml")
	variables := map[string]string{
		"GITLAB_CI": "true", "CI_COMMIT_SHA": e.commit, "CI_DEFAULT_BRANCH": "main", "CI_REPOSITORY_URL": "file://" + f.remote,
		"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main", "ASRUN_SIGNING_KEY": f.secret,
	}
	if e.request {
		fork := newWorkspace(f.t)
		fork.want(0, "ln", "-s", f.remote, "upstream.git")
		maps.Copy(variables, map[string]string{
			"CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_BRANCH": "", "ASRUN_SIGNING_KEY": "",
			"CI_PROJECT_ID": "2", "CI_MERGE_REQUEST_PROJECT_ID": "1", "CI_MERGE_REQUEST_PROJECT_URL": fork.path("upstream"),
		})
	}
	maps.Copy(variables, workflow[".asrun"].Variables)
	done, artifacts := pipeline{}, f.t.TempDir()
	for _, name := range []string{"test", "compare", "publish"} {
		job := workflow["asrun-"+name]
		if !job.runs(variables, done["test"].code != 0) {
			continue
		}
		script := slices.DeleteFunc(slices.Concat(workflow[".asrun"].Before, job.Script), preparesMachine)
		for i := range max(job.Parallel, 1) {
			w := newWorkspace(f.t)
			w.env = append(w.env, "CI_PROJECT_DIR="+w.dir, "TMPDIR="+f.t.TempDir(), fmt.Sprint("CI_NODE_INDEX=", i+1), fmt.Sprint("CI_NODE_TOTAL=", job.Parallel))
			for name, value := range variables {
				w.env = append(w.env, name+"="+value)
			}
			f.checkout(w, e.commit, variables["GIT_DEPTH"] == "0")
			if name != "test" {
				w.want(0, "cp", "-R", artifacts+"/.", ".")
			}
			result := w.try("bash", "-eo", "pipefail", "-c", strings.Join(script, "\n"))
			if done.add(name, result); name == "test" {
				w.want(0, "cp", "-R", strings.TrimSuffix(job.Artifacts.Paths[0], "/"), artifacts)
			} else if job.Pages.Publish != "" && result.code == 0 {
				f.pages = w.path(job.Pages.Publish)
			}
		}
	}
	return done
}
