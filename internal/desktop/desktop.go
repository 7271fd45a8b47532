// Package desktop shows a notification on the desktop of the machine that errand runs on.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

const timeout = 10 * time.Second

// toast is PowerShell's part on Windows, where a notification needs the id of an installed application.
const toast = `$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent('ToastText02')
$lines = $xml.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:NOTICE_TITLE
$lines.Item(1).InnerText = $env:NOTICE_TEXT
$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show($xml)`

// Notify shows a title and a text. Neither is ever read as markup or as part of a script.
func Notify(title, text string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	title, text = strings.ReplaceAll(title, "\x00", ""), strings.ReplaceAll(text, "\x00", "")
	var cmd *exec.Cmd
	switch runtime.GOOS {
	case "darwin":
		cmd = exec.CommandContext(ctx, "osascript", "-e", "on run words_", "-e", "display notification (item 2 of words_) with title (item 1 of words_)", "-e", "end run", "--", title, text)
	case "windows":
		cmd = exec.CommandContext(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command", toast)
		cmd.Env = append(os.Environ(), "NOTICE_TITLE="+title, "NOTICE_TEXT="+text)
	default:
		// The desktop reads the text as markup, and notify-send reads backslashes in it as escapes.
		text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(text)
		cmd = exec.CommandContext(ctx, "notify-send", "--app-name=errand", "--", title, text)
	}
	cmd.WaitDelay = time.Second
	said, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s is not installed: install it, or set up a channel under [notify] in config.toml", cmd.Args[0])
	} else if err != nil {
		return fmt.Errorf("%s: %w: %.200s", cmd.Args[0], err, strings.TrimSpace(string(said)))
	}
	return nil
}
