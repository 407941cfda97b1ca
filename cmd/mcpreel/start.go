package main

import (
	"github.com/mcpreel/mcpreel/cmd/mcpreel/internal/lateinit"
	"github.com/mcpreel/mcpreel/internal/schema"
)

func init() { schema.BeforeCompile = lateinit.Finish }
