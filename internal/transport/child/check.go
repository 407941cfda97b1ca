package child

// Check returns the error that Start would give for a program or folder that is
// not there, and starts nothing.
func Check(c Command) error {
	_, err := c.command()
	return err
}
