package child

// Check returns the error that Start would give for a program or folder that is
// not there, and starts nothing.
func (c Command) Check() error {
	_, err := c.command()
	return err
}
