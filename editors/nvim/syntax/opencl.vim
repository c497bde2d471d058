if exists('b:current_syntax')
  finish
endif

runtime! syntax/c.vim
syntax match cStorageClass '\v<(__)?(kernel|global|local|constant|private|generic|read_only|write_only|read_write)>'
syntax match cType '\v<(u?char|u?short|u?int|u?long|half|float|double)(2|3|4|8|16)?>'
syntax match cType '\v<(image[123]d\w*|sampler|event|clk_event|queue|ndrange|reserve_id)_t>'
syntax match cConstant '\<CLK_\w\+'
let b:current_syntax = 'opencl'
