package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/chatstore"
	"github.com/errand/errand/internal/engine"
	"github.com/errand/errand/internal/job"
	"github.com/errand/errand/internal/llm"
)

const exportVersion = 1

// withChats makes a command's body of one that needs the stored conversations.
func (a *app) withChats(do func(*cobra.Command, *chatstore.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		chats, err := openChats(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer chats.Close()
		return do(cmd, chats, args)
	}
}

func (a *app) chatListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the stored conversations", Example: "  errand chat list", Args: cobra.NoArgs,
		RunE: a.withChats(func(cmd *cobra.Command, chats *chatstore.Store, _ []string) error {
			infos, err := chats.List(cmd.Context())
			if err != nil {
				return err
			}
			return listing[chatstore.Info]{
				none:    "There are no conversations yet: `errand chat` begins one.",
				columns: []string{"ID", "LAST MESSAGE", "MESSAGES", "TITLE"},
				row: func(info chatstore.Info) []any {
					return []any{info.ID, info.Updated.Format(minutes), info.Messages, inline(info.Title, 60)}
				},
			}.print(a, infos, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

const minutes = time.DateOnly + " 15:04"

func (a *app) chatExportCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "export ID", Short: "Print a whole conversation as Markdown or JSON", Example: "  errand chat export last > notes.md", Args: cobra.ExactArgs(1),
		RunE: a.withChats(func(cmd *cobra.Command, chats *chatstore.Store, args []string) error {
			info, err := chats.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			history, turns, err := chats.Read(cmd.Context(), info.ID)
			if err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(struct {
					Version int `json:"version"`
					chatstore.Info
					agent.History
					Turns []chatstore.Turn `json:"turns"`
				}{exportVersion, info, history, turns})
			}
			_, err = fmt.Fprint(a.Out, printable(conversationMarkdown(info, history.Messages, turns)))
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func conversationMarkdown(info chatstore.Info, messages []llm.Message, turns []chatstore.Turn) string {
	blocks := []string{"# " + info.Title, fmt.Sprintf("Conversation %s, begun %s.", info.ID, info.Created.Format(minutes))}
	names := map[string]string{}
	for _, turn := range turns {
		blocks = append(blocks, "## You", messages[turn.Start].Text, "## errand")
		for _, message := range messages[turn.Start+1 : turn.End] {
			switch {
			case message.Role == llm.Tool:
				blocks = append(blocks, "Result of "+names[message.CallID]+":", codeBlock(message.Text))
			case message.Role == llm.Assistant && message.Text != "":
				blocks = append(blocks, message.Text)
			}
			for _, call := range message.Calls {
				names[call.ID] = call.Name
				blocks = append(blocks, codeBlock(describeCall(&call)))
			}
		}
		blocks = append(blocks, "**Result: "+describeEnding(turn.Result)+"**")
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// describeEnding says in one line how a stored turn ended.
func describeEnding(result *job.Result) string {
	switch {
	case result == nil:
		return "not stored by the version of errand that answered"
	case result.Status == job.Done && result.Verified:
		return "done, verified"
	case result.Status == job.Done:
		return "done, unverified"
	case result.Reason == "":
		return string(result.Status)
	}
	return string(result.Status) + ", " + strings.Join(strings.Fields(result.Reason), " ")
}

// codeBlock fences text with more backticks than it holds.
func codeBlock(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + text + "\n" + fence
}

func (a *app) chatDeleteCommand() *cobra.Command {
	return &cobra.Command{
		Use: "delete ID...", Short: "Delete conversations, and their traces", Example: "  errand chat delete 3fa9", Args: cobra.MinimumNArgs(1),
		RunE: a.withChats(func(cmd *cobra.Command, chats *chatstore.Store, names []string) error {
			var doomed []chatstore.Info
			for _, name := range names {
				info, err := chats.Find(cmd.Context(), name)
				if err != nil {
					return err
				}
				doomed = append(doomed, info)
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			for _, info := range doomed {
				if err := chats.Delete(cmd.Context(), info.ID); err != nil {
					return err
				}
				if err := engine.ForgetConversation(cfg, info.ID); err != nil {
					return err
				}
				fmt.Fprintf(a.Err, "Deleted %s: %s\n", info.ID, inline(info.Title, 60))
			}
			return nil
		}),
	}
}
