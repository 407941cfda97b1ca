package main

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"os"
	"path/filepath"
)

// addRandomLibrary gives Wine the library from which Go's runtime takes random
// bytes, unless it has one. An older function does the same job.
func addRandomLibrary(system32 string) error {
	const name = "bcryptprimitives.dll"
	path := filepath.Join(system32, name)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	return os.WriteFile(path, library(forwardingExport(name, "ProcessPrng", "advapi32.SystemFunction036")), 0o644)
}

// page is the size of the library's headers, and of its one section. So an
// offset in the file is also an address in memory.
const page = 4096

// exportTable is the export directory of the PE format, followed by its three
// tables, with one row each.
type exportTable struct {
	Flags, Time, Version                  uint32
	LibraryName, FirstOrdinal             uint32
	Functions, Names                      uint32
	FunctionsAt, NamesAt, OrdinalsAt      uint32
	Function, FunctionName, FunctionIndex uint32
}

// forwardingExport returns a section that exports one function. An address that
// lies in the section itself names another library's function.
func forwardingExport(libraryName, function, target string) []byte {
	tableEnd := uint32(page + binary.Size(exportTable{}))
	var texts []byte
	add := func(text string) (address uint32) {
		address = tableEnd + uint32(len(texts))
		texts = append(append(texts, text...), 0)
		return address
	}
	table := exportTable{
		LibraryName: add(libraryName), FirstOrdinal: 1, Functions: 1, Names: 1,
		FunctionsAt: tableEnd - 12, NamesAt: tableEnd - 8, OrdinalsAt: tableEnd - 4,
		Function: add(target), FunctionName: add(function),
	}
	return encode(table, texts)
}

// library returns a 64-bit DLL that has exports and no code.
func library(exports []byte) []byte {
	const dosHeaderSize = 64
	dos := [dosHeaderSize]byte{0: 'M', 1: 'Z', dosHeaderSize - 4: dosHeaderSize}
	optional := pe.OptionalHeader64{
		Magic: 0x20b, ImageBase: 1 << 32, SectionAlignment: page, FileAlignment: page,
		MajorSubsystemVersion: 6, Subsystem: pe.IMAGE_SUBSYSTEM_WINDOWS_CUI,
		SizeOfHeaders: page, SizeOfImage: 2 * page, NumberOfRvaAndSizes: 16,
		DllCharacteristics: pe.IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE | pe.IMAGE_DLLCHARACTERISTICS_NX_COMPAT,
	}
	optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_EXPORT] = pe.DataDirectory{VirtualAddress: page, Size: uint32(len(exports))}
	file := pe.FileHeader{
		Machine: pe.IMAGE_FILE_MACHINE_AMD64, NumberOfSections: 1, SizeOfOptionalHeader: uint16(binary.Size(optional)),
		Characteristics: pe.IMAGE_FILE_DLL | pe.IMAGE_FILE_EXECUTABLE_IMAGE | pe.IMAGE_FILE_LARGE_ADDRESS_AWARE,
	}
	section := pe.SectionHeader32{
		VirtualAddress: page, VirtualSize: page, PointerToRawData: page, SizeOfRawData: page,
		Characteristics: pe.IMAGE_SCN_CNT_INITIALIZED_DATA | pe.IMAGE_SCN_MEM_READ,
	}
	copy(section.Name[:], ".edata")
	image := make([]byte, 2*page)
	copy(image, encode(dos, []byte("PE\x00\x00"), file, optional, section))
	copy(image[page:], exports)
	return image
}

func encode(values ...any) []byte {
	var b bytes.Buffer
	for _, v := range values {
		binary.Write(&b, binary.LittleEndian, v) // each has a fixed size
	}
	return b.Bytes()
}
