package live

// InControl says who drives the session now.
func (c *Controller) InControl() Control {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.control
}
