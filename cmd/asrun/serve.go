package main

import (
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"github.com/asrun-dev/asrun/internal/app/project"
	"github.com/asrun-dev/asrun/internal/app/publish"
)

func (a *app) serveCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Preview the site on this machine, and reload it as you write",
		Long: `Preview the site, drafts included, on 127.0.0.1. Open pages reload when a note,
asrun.yaml or the ledger changes, and show the error if the site does not build.
It needs no key and writes nothing.`,
		Example: "  asrun serve\n  asrun serve --port 9000",
		Args:    takes(0, 0),
		RunE: a.inProject(func(cmd *cobra.Command, p *project.Project, _ []string) error {
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil && !cmd.Flags().Changed("port") {
				listener, err = net.Listen("tcp", "127.0.0.1:0")
			}
			if err != nil {
				return fmt.Errorf("%w: choose another with --port", err)
			}
			defer listener.Close()
			if err := a.announce("http://" + listener.Addr().String() + "/"); err != nil {
				return err
			}
			if err := publish.Serve(cmd.Context(), p, listener, a.reportBuild); err != nil {
				return err
			}
			return cmd.Context().Err()
		}),
	}
	cmd.Flags().Uint16Var(&port, "port", 8780, "listen on `PORT`; 0, or a default that is taken, gives any free one")
	return cmd
}

func (a *app) announce(url string) error {
	if !a.json {
		a.printf("Serving on %s (Ctrl-C stops it)", url)
	} else if err := a.printJSON(map[string]string{"url": url}); err != nil {
		return err
	}
	return a.flush()
}

func (a *app) reportBuild(built publish.Built, err error) {
	if err != nil {
		a.warn("the site does not build: " + err.Error())
	} else if !a.json {
		a.printf("Built %s.", builtText(built))
		_ = a.flush() // a closed terminal is no reason to stop serving
	}
}
