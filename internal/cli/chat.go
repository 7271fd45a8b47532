package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/fleet/watch"
)

func (a *app) chatCommand() *cobra.Command {
	var flags loopFlags
	var resume string
	var resumeLast bool
	cmd := &cobra.Command{
		Use:   "chat [MESSAGE]",
		Short: "Chat with a model that can use the browser and your tools",
		Long: `Chat with a model that can use the browser and all of errand's tools. A new message or Ctrl-C stops the current answer. Ctrl-D quits.
Given a MESSAGE, errand answers it and exits. If the input is a pipe, each line is a message.`,
		Example: `  errand chat
  errand chat --continue
  errand chat "summarise https://example.com/report and add the key points to my sheet"`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.settings(cmd, &flags)
			if err != nil {
				return err
			}
			if resumeLast {
				resume = "last"
			}
			return a.chat(cmd.Context(), cfg, &flags, resume, args)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVarP(&resume, "resume", "r", "", "continue the conversation `ID`")
	cmd.Flags().BoolVarP(&resumeLast, "continue", "c", false, "continue the last conversation")
	cmd.MarkFlagsMutuallyExclusive("resume", "continue")
	cmd.AddCommand(a.chatListCommand(), a.chatExportCommand(), a.chatDeleteCommand())
	return cmd
}

func openChats(ctx context.Context, cfg *config.Config) (*chatstore.Store, error) {
	return chatstore.Open(ctx, cfg.Home.Path("chats"))
}

func (a *app) chat(ctx context.Context, cfg *config.Config, flags *loopFlags, resume string, words []string) error {
	chats, err := openChats(ctx, cfg)
	if err != nil {
		return err
	}
	defer chats.Close()
	info := chatstore.Info{ID: chatstore.NewID()}
	if resume != "" {
		if info, err = chats.Find(ctx, resume); err != nil {
			return err
		}
	}
	journal, err := chats.Claim(info.ID)
	if err != nil {
		return err
	}
	defer journal.Close()
	var history agent.History
	var turns []chatstore.Turn
	if resume != "" {
		if history, turns, err = chats.Read(ctx, info.ID); err != nil {
			return err
		}
	}

	r := &repl{app: a, printer: a.newPrinter(), id: info.ID, journal: journal, json: flags.json, questions: make(chan openQuestion)}
	if !flags.json {
		r.printer.answerTo(a.Out)
	}
	options := flags.request(r.printer)
	options.Conversation = info.ID
	if len(words) > 0 {
		options.Approver = a.newApprover(r.printer)
	} else if r.interactive = isTerminal(a.In) && isTerminal(a.Err); r.interactive {
		options.Approver = r
	}
	if r.chat, err = engine.OpenChat(ctx, cfg, engine.ChatTitle(info.ID), history, journal, watch.WithTools(cfg, options)); err != nil {
		return err
	}
	defer r.chat.Close()

	if len(words) > 0 {
		lines := make(chan inputLine, 1)
		lines <- inputLine{text: strings.Join(words, " ")}
		close(lines)
		return r.loop(ctx, lines)
	}
	if r.interactive {
		r.greet(history.Messages, turns)
		defer r.farewell()
	}
	return r.loop(ctx, readLines(a.In))
}
