package git

import (
	"cmp"
	"net/url"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/asrun-dev/asrun/evidence"
)

// CI describes the GitHub Actions or GitLab CI job that the environment
// belongs to. It returns nil outside one.
func CI(getenv func(string) string) *evidence.CI {
	if j := currentJob(getenv); j != nil && j.CI != (evidence.CI{}) {
		return &j.CI
	}
	return nil
}

type job struct {
	evidence.CI
	// commit is what the job checks out: for a pull request, often a merge
	// that is on no branch.
	commit string
	// branch has the form OWNER:BRANCH for a fork, so that a fork's main is
	// never taken for ours.
	branch string
	// defaultBranch is the repository's main branch.
	defaultBranch string
}

func currentJob(getenv func(string) string) *job {
	var j *job
	switch {
	case getenv("GITHUB_ACTIONS") == "true":
		j = githubJob(getenv)
	case getenv("GITLAB_CI") == "true":
		j = gitlabJob(getenv)
	default:
		return nil
	}
	j.JobURL, j.Head, j.Base = webURL(j.JobURL), fullID(j.Head), fullID(j.Base)
	return j
}

func githubJob(getenv func(string) string) *job {
	j := &job{commit: getenv("GITHUB_SHA")}
	if repo, run := getenv("GITHUB_REPOSITORY"), getenv("GITHUB_RUN_ID"); repo != "" && run != "" {
		j.JobURL = getenv("GITHUB_SERVER_URL") + "/" + repo + "/actions/runs/" + run
		if attempt := getenv("GITHUB_RUN_ATTEMPT"); attempt != "" {
			j.JobURL += "/attempts/" + attempt
		}
	}
	if branch, ok := strings.CutPrefix(getenv("GITHUB_REF"), "refs/heads/"); ok {
		j.branch = branch
	}
	type side struct {
		SHA   string `json:"sha"`
		Ref   string `json:"ref"`
		Label string `json:"label"`
		Repo  struct {
			Name string `json:"full_name"`
		} `json:"repo"`
	}
	var event struct {
		Request struct {
			Head side `json:"head"`
			Base side `json:"base"`
		} `json:"pull_request"`
		Repository struct {
			DefaultBranch string `json:"default_branch"`
		} `json:"repository"`
	}
	data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err != nil || json.Unmarshal(data, &event) != nil {
		return j
	}
	j.defaultBranch = event.Repository.DefaultBranch
	if event.Request.Head.SHA == "" {
		return j
	}
	head, base := event.Request.Head, event.Request.Base
	j.Head, j.Base, j.branch = head.SHA, base.SHA, head.Ref
	if head.Repo.Name != base.Repo.Name {
		j.branch = head.Label
	}
	return j
}

func gitlabJob(getenv func(string) string) *job {
	j := &job{commit: getenv("CI_COMMIT_SHA"), branch: getenv("CI_COMMIT_BRANCH"), defaultBranch: getenv("CI_DEFAULT_BRANCH")}
	j.JobURL = getenv("CI_JOB_URL")
	if getenv("CI_MERGE_REQUEST_IID") == "" {
		return j
	}
	// The first of each pair is set only where the job checks out a merge.
	j.Head = cmp.Or(getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), j.commit)
	j.Base = cmp.Or(getenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"), getenv("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
	j.branch = getenv("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME")
	if source := getenv("CI_MERGE_REQUEST_SOURCE_PROJECT_PATH"); source != getenv("CI_MERGE_REQUEST_PROJECT_PATH") {
		j.branch = source + ":" + j.branch
	}
	return j
}

func webURL(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	u.User = nil
	return u.String()
}

// fullID returns text if it is the full id of a commit, and otherwise "".
func fullID(text string) string {
	if len(text) != 40 && len(text) != 64 || strings.Trim(text, "0123456789abcdef") != "" {
		return ""
	}
	return text
}
