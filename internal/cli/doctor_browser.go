package cli

import (
	"github.com/errand/errand/internal/browser/chrome"
	"github.com/errand/errand/internal/config"
)

// browserCautions are for a browser that needs care. They are no faults: the check of the browser says whether it works.
func browserCautions(cfg *config.Config) (findings []finding) {
	if cfg.Browser.CDP != "" {
		return nil
	}
	for _, caution := range chrome.Cautions(cfg.Browser.Executable) {
		findings = append(findings, found("browser note", caution, nil))
	}
	return findings
}
