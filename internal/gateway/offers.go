package gateway

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/errand/errand/internal/config"
	"github.com/errand/errand/internal/gateway/ledger"
	"github.com/errand/errand/internal/llm"
	"github.com/errand/errand/internal/llm/models"
)

// offer is a name that callers may ask for.
type offer struct {
	name     string
	model    llm.Model    // nil for embeddings only
	embedder llm.Embedder // nil if it can't be one
	members  []models.Description
}

// openOffers opens the routes, the names that plans list, and whichever of the usual tiers there is a model for.
func openOffers(ctx context.Context, cfg *config.Config, log *slog.Logger) (map[string]*offer, error) {
	pool, offers := models.NewPool(cfg), map[string]*offer{}
	open := func(name string) (err error) {
		if offers[name] != nil {
			return nil
		}
		o := &offer{name: name}
		o.embedder, err = pool.Embedder(ctx, name)
		if name != models.Embed {
			o.model, err = pool.Model(ctx, name)
		}
		if err == nil {
			o.members, err = models.Describe(ctx, cfg, name)
		}
		if err == nil {
			offers[name] = o
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Routes)) {
		if err := open(name); err != nil {
			return nil, err
		}
		for _, member := range offers[name].members {
			if member.Problem != nil {
				log.Warn("leaving a model out", "route", name, "model", member.Name, "why", member.Problem)
			}
		}
	}
	for _, plan := range slices.Sorted(maps.Keys(cfg.Gateway.Plans)) {
		key := "gateway.plans." + plan + ".models"
		for _, name := range cfg.Gateway.Plans[plan].Models {
			if offers[name] == nil && !strings.Contains(name, "/") && !slices.Contains(models.Tiers, name) && name != models.Embed {
				return nil, cfg.Errorf(key, "%q is not a route, a tier or a provider/model", name)
			}
			if err := open(name); err != nil {
				return nil, cfg.Errorf(key, "%q: %v", name, err)
			}
		}
	}
	var missing error
	for _, name := range append([]string{models.Embed}, models.Tiers...) {
		missing = open(name)
	}
	if len(offers) == 0 {
		return nil, missing
	}
	return offers, checkOffers(cfg, offers, log)
}

func checkOffers(cfg *config.Config, offers map[string]*offer, log *slog.Logger) error {
	unpriced := map[string]bool{}
	for _, o := range offers {
		for _, member := range o.members {
			if strings.Contains(strings.Replace(member.Address, "//localhost:", "//127.0.0.1:", 1)+"/", "//"+cfg.Gateway.Listen+"/") {
				return cfg.Errorf("gateway.listen", "%s is served at the gateway's own address: unset ERRAND_BASE_URL here, or listen elsewhere", member.Name)
			}
			for _, plan := range cfg.Gateway.Plans {
				if plan.Cost != nil && allows(plan, o.name) && len(member.Facts.Tiers) == 0 && !unpriced[member.Name] {
					unpriced[member.Name] = true
					log.Warn("a model has no price, so quotas on cost don't limit it", "model", member.Name)
				}
			}
		}
	}
	return nil
}

func allows(plan config.Plan, name string) bool {
	return plan.Models == nil || slices.Contains(plan.Models, name)
}

// price adds to a usage what it costs at the dearest member.
func (o *offer) price(usage llm.Usage) llm.Usage {
	for _, member := range o.members {
		usage.Cost = max(usage.Cost, member.Facts.Cost(usage))
	}
	return usage
}

// claim reserves twice the estimate of a prompt, since only the provider can count it.
func (o *offer) claim(prompt, maxReply int) ledger.Claim {
	return ledger.Claim{Max: o.price(llm.Usage{Input: 2 * prompt, Output: maxReply}), Prompt: o.price(llm.Usage{Input: prompt})}
}

func (g *Gateway) allowed(who caller) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.offers)), func(name string) bool { return !allows(who.plan, name) })
}

func (g *Gateway) find(who caller, name string) (*offer, error) {
	switch o := g.offers[name]; {
	case name == "":
		return nil, invalid("model is required: use one of %s", strings.Join(g.allowed(who), ", "))
	case o == nil:
		return nil, refuse(http.StatusNotFound, "model_not_found", "there is no model %.100q: use one of %s", name, strings.Join(g.allowed(who), ", "))
	case !allows(who.plan, name):
		return nil, refuse(http.StatusForbidden, "model_not_allowed", "your plan does not include %q: use one of %s", name, strings.Join(g.allowed(who), ", "))
	default:
		return o, nil
	}
}

func (o *offer) describe() object {
	about := object{"id": o.name, "object": "model", "created": 0, "owned_by": "errand"}
	if o.model != nil {
		about["context_length"] = o.model.Info().Window
	}
	return about
}

func (g *Gateway) listModels(w http.ResponseWriter, _ *http.Request, who caller) error {
	list := []object{}
	for _, name := range g.allowed(who) {
		list = append(list, g.offers[name].describe())
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": list})
	return nil
}

func (g *Gateway) showModel(w http.ResponseWriter, r *http.Request, who caller) error {
	o, err := g.find(who, r.PathValue("name"))
	if err == nil {
		writeJSON(w, http.StatusOK, o.describe())
	}
	return err
}
