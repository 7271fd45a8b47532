package webpage

func (p *Page) selectMain() {
	hasMain := false
	for _, b := range p.blocks {
		hasMain = hasMain || b.owner.in(inMain)
	}
	for _, b := range p.blocks {
		e := b.owner
		b.keep = !e.in(inNav|inFooter|inAside|inDialog|inButton|inHidden) && (e.in(inMain) || !hasMain && !e.in(inHeader))
	}
}
