-- Attaches cuf-ls to the C, C++ and Python buffers that use HIP or OpenCL, beside their own server.
local M = {}

local SIGNS = {
  '__global__',
  'hip/hip_',
  '__kernel',
  'kernel void',
  'KERNEL void',
  'clCreate',
  'cl::',
  'pyopencl',
}

M.FILE_TYPES = { 'c', 'cpp', 'python' }

--- Whether the user has enabled another server for C++.
---@return boolean
function M.has_cpp_server()
  return vim.iter({ 'clangd', 'ccls' }):any(function(name)
    local is_enabled = vim.lsp.is_enabled and vim.lsp.is_enabled(name)
    return is_enabled or #vim.lsp.get_clients({ name = name }) > 0
  end)
end

---@param buffer integer
function M.attach(buffer)
  if
    vim.bo[buffer].buftype ~= '' or not vim.list_contains(M.FILE_TYPES, vim.bo[buffer].filetype)
  then
    return
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
  local has_sign = vim.iter(SIGNS):any(function(sign)
    return text:find(sign, 1, true) ~= nil
  end)
  local config = vim.lsp.config.cuf_ls
  if has_sign and config then
    local root = vim.fs.root(buffer, config.root_markers)
    vim.lsp.start(vim.tbl_extend('force', config, { root_dir = root }), { bufnr = buffer })
  end
end

return M
